/* What a file that is compiled without OpenMP's runtime gets for its critical sections and wide atomics.
 * teffcc appends this to preprocessed text, so it has no directives, and is valid in every dialect of C.
 *
 * The definitions are weak, so that a program has one lock. A thread may take it again while it holds it, as
 * it does for sections that have different names. */
extern int teff_yield_(void) __asm__("sched_yield");
__attribute__((__weak__, __visibility__("default"))) int teff_critical_lock_;
__attribute__((__weak__, __visibility__("default"))) __thread int teff_critical_depth_;

/* These are weak because the file may be linked without libteff. */
extern int teff_is_debugging_ __asm__("teff_debugging_") __attribute__((__weak__));
extern void teff_excuse_races_(const void *) __asm__("teff_debug_atomic_") __attribute__((__weak__));

__attribute__((__weak__, __visibility__("hidden"))) void teff_tell_debug_(void) {
  if (&teff_is_debugging_ && teff_is_debugging_) teff_excuse_races_(0);
}

/* The compilers' macros for the acquire and release orders are 2 and 3. */
__attribute__((__weak__)) int teff_enter_critical_(void) {
  teff_tell_debug_();
  if (teff_critical_depth_++ == 0)
    while (__atomic_exchange_n(&teff_critical_lock_, 1, 2)) teff_yield_();
  return 0;
}

__attribute__((__weak__)) void teff_leave_critical_(int *teff_unused_) {
  if (--teff_critical_depth_ == 0) __atomic_store_n(&teff_critical_lock_, 0, 3);
}
