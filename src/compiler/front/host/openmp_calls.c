/* The calls into OpenMP's runtime that gcc and clang make for an atomic construct. They are static, so they
 * hide no runtime that other files use. This follows critical.c, under the same rules. */
static void teff_start_atomic_(void) __asm__("GOMP_atomic_start") __attribute__((__used__));
static void teff_end_atomic_(void) __asm__("GOMP_atomic_end") __attribute__((__used__));
static void teff_flush_(void *) __asm__("__kmpc_flush") __attribute__((__used__));

static void teff_start_atomic_(void) { teff_enter_critical_(); }
static void teff_end_atomic_(void) { teff_leave_critical_(0); }
static void teff_flush_(void *teff_place_) { __sync_synchronize(); }
