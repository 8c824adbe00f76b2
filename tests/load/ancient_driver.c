/* A libcuda from before most of the calls that Teff makes. */
int cuInit(unsigned flags);

int cuInit(unsigned flags) { return (int)flags; }
