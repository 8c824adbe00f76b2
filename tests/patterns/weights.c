/* A helper in a file of its own, which only the compiler's code for the CPU can inline. */
double weight_of(long number);

double weight_of(long number) { return 0.25 * (double)(number % 7); }
