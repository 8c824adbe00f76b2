/* A helper in another file, with a global and a static variable. */
extern double gain;
double amplified(double x);
void set_offset(double value);

double gain;
static double offset;

double amplified(double x) { return gain * x + offset; }
void set_offset(double value) { offset = value; }
