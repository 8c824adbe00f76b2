/* The calls into libatomic that clang makes for an atomic construct on a wide type, since the program may not
 * link that library. This follows critical.c, under the same rules. */
static void teff_wide_load_(unsigned long, void *, void *, int) __asm__("__atomic_load")
    __attribute__((__used__));
static void teff_wide_store_(unsigned long, void *, void *, int) __asm__("__atomic_store")
    __attribute__((__used__));
static _Bool teff_wide_swap_(unsigned long, void *, void *, void *, int,
                             int) __asm__("__atomic_compare_exchange") __attribute__((__used__));

static void teff_wide_load_(unsigned long size, void *object, void *result, int order) {
  teff_enter_critical_();
  __builtin_memcpy(result, object, size);
  teff_leave_critical_(0);
}

static void teff_wide_store_(unsigned long size, void *object, void *value, int order) {
  teff_wide_load_(size, value, object, order);
}

static _Bool teff_wide_swap_(unsigned long size, void *object, void *expected, void *value, int order,
                             int failure_order) {
  _Bool same;
  teff_enter_critical_();
  same = __builtin_memcmp(object, expected, size) == 0;
  __builtin_memcpy(same ? object : expected, same ? value : object, size);
  teff_leave_critical_(0);
  return same;
}
