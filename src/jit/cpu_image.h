/* Code for the CPU, as the compiler hands it to libteff. It runs at any address that starts a page. */
#ifndef JIT_CPU_IMAGE_H
#define JIT_CPU_IMAGE_H

#include <stdint.h>

/* The `mode` of a request for the CPU. */
enum {
  CPU_INSTRUCTION_BITS = 3, /* TEFF_BASELINE_, TEFF_AVX2_ or TEFF_AVX512_ */
  CPU_TRAPS = 4,            /* no operation may raise an exception that the C code would not */
  CPU_FIRST_PASS = 8,       /* of a scan */
  CPU_READY = 16,           /* it serves every tile, one iteration at a time */
  CPU_STRATEGY_SHIFT = 5,   /* two bits have that of all scatter targets, or 0 if each has its own */
  CPU_WIDTH_SHIFT = 8       /* the higher bits are the number of lanes, if the compiler is not to choose */
};

/* The fixups follow this, and then the code with its constants. Nothing is aligned. */
typedef struct {
  uint32_t fixup_count, size, entry;
} cpu_image_header;

/* The address of `name` is added to the pointer at `offset`. An empty name is the start of the code. */
typedef struct {
  uint32_t offset;
  char name[44];
} cpu_fixup;

/* Names that start like this are SLEEF's. The second, as in "teff.sleef.expd1_u10", stands for the scalar
 * form that has the bits of the machine's vector forms. */
#define SLEEF_PREFIX "Sleef_"
#define SCALAR_SLEEF_PREFIX "teff.sleef."

/* With "double" or "float" after it, the function of backend/cpu/sleef.h. */
#define CALL_SLEEF "teff.call_sleef."

/* All else that the code may call. */
/* clang-format off */
#define CPU_MATH_IMPORTS(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atan2) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) X(erfc) \
  X(exp) X(exp10) X(exp2) X(expm1) X(fdim) X(floor) X(fma) X(fmax) X(fmin) X(fmod) X(frexp) X(hypot) X(ilogb) \
  X(ldexp) X(lgamma) X(llrint) X(llround) X(log) X(log10) X(log1p) X(log2) X(logb) X(lrint) X(lround) X(modf) \
  X(nearbyint) X(nextafter) X(pow) X(remainder) X(remquo) X(rint) X(round) X(roundeven) X(scalbn) X(sin) \
  X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc) X(cabs) X(carg) X(ccos) X(cexp) X(clog) X(cpow) X(csin) X(csqrt)
#define CPU_OTHER_IMPORTS(X) \
  X(memcmp) X(bcmp) X(memcpy) X(memmove) X(memset) X(__assert_fail) X(teff_claim_block_) X(__muldc3) X(__mulsc3) X(__divdc3) X(__divsc3)
/* clang-format on */

#endif
