/* Kernels. docs/kernels.md has the roles and the rules, and docs/architecture.md one full expansion. */
#ifndef TEFF_KERNEL_H
#define TEFF_KERNEL_H

#include "detail/lib/hide_macros.h"

#include "detail/abi/gpu_launch.h"
#include "detail/lib/roles.h"
#include "team.h"

/* TEFF_KERNEL(name, (indices), roles...) { body }
 * defines the file-local function `teff_status name(teff_range range, arguments...)`. The body's indices and
 * roles are const. */
#define TEFF_KERNEL(name, ...) TEFF_KERNEL_(name, 0, teff_no_team_, __VA_ARGS__)

/* Runs a team of threads for each index: see team.h. */
#define TEFF_TEAM_KERNEL(name, ...) TEFF_KERNEL_(name, TEFF_TEAMS_, teff_this_team, __VA_ARGS__)

/* Always runs on CPU threads, and may call anything but launches and waits. */
#define TEFF_HOST_KERNEL(name, ...) TEFF_KERNEL_(name, TEFF_ON_HOST_, teff_no_team_, __VA_ARGS__)

#if defined __cplusplus
#define TEFF_KERNEL_(...)                                          \
  static_assert(false, "kernels are C: define them in a .c file"); \
  static void teff_never_()
#else
#ifdef TEFF_DEVICE_PASS
#include "detail/gpu/kernel.h"
#else
#include "detail/cpu/kernel.h"
#endif

#define TEFF_KERNEL_(name, kind, team_name, ...)                                                         \
  _Static_assert(TEFF_COUNT_(__VA_ARGS__) <= 33, "a kernel has at most 32 roles: put some in a bundle"); \
  TEFF_NORMAL_KERNEL_(name, kind, team_name, TEFF_FIRST_(__VA_ARGS__),                                   \
                      ~TEFF_MAP_(TEFF_NORMAL_ROLE_, ~, __VA_ARGS__))
#define TEFF_NORMAL_KERNEL_(name, kind, team_name, indices, ...) \
  TEFF_DEFINE_KERNEL_(name, kind, team_name, indices, (name, TEFF_COUNT_ indices), __VA_ARGS__)
#endif

/* From here on, the variable arguments are a dummy and then the roles. */
/* clang-format off */
#define TEFF_DEFINE_KERNEL_(name, kind, team_name, indices, K, ...) \
  TEFF_ROLES_(declare, K, __VA_ARGS__) \
  enum { TEFF_OWN_(traits, name) = kind | (TEFF_SECOND_ K > 1 ? TEFF_HAS_COLUMNS_ : 0) TEFF_ROLES_(trait, K, __VA_ARGS__) }; \
  typedef struct { TEFF_ROLES_(field, K, __VA_ARGS__) char teff_end_; } TEFF_OWN_(arguments, name); \
  typedef struct { teff_gpu_head_ head_; TEFF_OWN_(arguments, name) arguments_; } TEFF_OWN_(block, name); \
  typedef struct __attribute__((__aligned__(4))) { \
    TEFF_ROLES_(partial, K, __VA_ARGS__) \
    __extension__ char teff_end_[!(TEFF_OWN_(traits, name) & (TEFF_REDUCES_ | TEFF_SCANS_))]; \
  } TEFF_OWN_(partial, name); \
  TEFF_CHECK_KERNEL_(TEFF_OWN_(traits, name), TEFF_SECOND_ K, sizeof(TEFF_OWN_(partial, name))) \
  TEFF_BODY_(name, team_name, indices, K, __VA_ARGS__); \
  \
  TEFF_PART_ void TEFF_OWN_(step, name)(const void *teff_arguments_, const teff_point_ *teff_p_, \
                                          void *teff_partial_, const teff_context_ teff_c_) { \
    const TEFF_OWN_(arguments, name) *teff_a_ TEFF_UNUSED_ = teff_arguments_; \
    TEFF_OWN_(partial, name) *teff_r_ TEFF_UNUSED_ = teff_partial_; \
    TEFF_BEGIN_STEP_ \
    TEFF_ROLES_(before, K, __VA_ARGS__) \
    TEFF_OWN_(body, name)(teff_c_.final_, teff_c_.team_ TEFF_POINT_(TEFF_SECOND_ K, teff_p_) TEFF_ROLES_(pass, K, __VA_ARGS__)); \
    TEFF_RECLAIM_(); \
    TEFF_ROLES_(after, K, __VA_ARGS__) \
  } \
  \
  TEFF_INLINE_ void TEFF_OWN_(join, name)(void *teff_total_, const void *teff_other_) { \
    TEFF_OWN_(partial, name) *teff_r_ TEFF_UNUSED_ = teff_total_; \
    const TEFF_OWN_(partial, name) *teff_part_ = teff_other_; \
    if (teff_part_) { TEFF_ROLES_(join, K, __VA_ARGS__) } \
    else { TEFF_ROLES_(identity, K, __VA_ARGS__) } \
  } \
  \
  TEFF_DEFINE_LOOPS_(name, kind, K, __VA_ARGS__) \
  \
  static inline TEFF_UNUSED_ teff_status name(teff_range teff_indices_ TEFF_ROLES_(caller, K, __VA_ARGS__)) { \
    const void *const teff_addresses_[] = {TEFF_ROLES_(address, K, __VA_ARGS__) 0}; \
    return teff_launch_(&TEFF_OWN_(kernel, name), &teff_indices_, teff_addresses_); \
  } \
  TEFF_BODY_(name, team_name, indices, K, __VA_ARGS__)

#define TEFF_BODY_(name, team_name, indices, K, ...) \
  TEFF_PART_ void TEFF_OWN_(body, name)( \
      const int teff_final TEFF_UNUSED_, const teff_team team_name TEFF_UNUSED_ \
      TEFF_INDICES_(~, TEFF_SPLAT_ indices) TEFF_ROLES_(parameter, K, __VA_ARGS__))
/* clang-format on */

#define TEFF_INDICES_(...) TEFF_MAP_(TEFF_INDEX_, ~, __VA_ARGS__)
#define TEFF_INDEX_(unused, index) , const teff_index index TEFF_UNUSED_

/* What the body calls is inlined too, or it would miss the constants of each loop. clang flattens the body.
 * gcc flattens the loops, which works only if no always_inline function lies between them and a helper.
 * Without optimization the body stays one function, with one place for each breakpoint. */
#if defined __OPTIMIZE__ && defined __clang__
#define TEFF_PART_ TEFF_INLINE_ __attribute__((__flatten__))
#else
#define TEFF_PART_ static inline TEFF_UNUSED_
#endif

#define TEFF_CHECK_KERNEL_(traits, rank, partial_size)                                                       \
  _Static_assert(rank <= TEFF_MAX_INDICES, "a kernel has 1 to 6 indices");                                   \
  _Static_assert(!(traits & TEFF_SCANS_) || rank == 1, "a kernel with a scan has one index");                \
  _Static_assert(!(traits & TEFF_SCANS_) || !(traits & (TEFF_REDUCES_ | TEFF_TEAMS_)),                       \
                 "a kernel with a scan has no reduce role and no teams: use another scan's total");          \
  _Static_assert(!(traits & TEFF_REDUCES_ARRAYS_) || !(traits & (TEFF_SCANS_ | TEFF_TEAMS_)),                \
                 "a kernel with reduce_array has no scan and no teams: use scatter, or another kernel");     \
  _Static_assert(!(traits & TEFF_HAS_SCRATCH_) || (traits & TEFF_TEAMS_), "scratch needs TEFF_TEAM_KERNEL"); \
  _Static_assert(partial_size <= TEFF_MAX_PARTIAL_,                                                          \
                 "a kernel's results take at most 2048 bytes: use scatter or reduce_array");

/* The types whose layout teffcc compares between its two compilers. */
#define TEFF_EXPORT_KERNEL_(name, facts, K, ...) \
  TEFF_EXPORT_GPU_(name, TEFF_OWN_(block, name), facts, TEFF_ROLES_(layout, K, __VA_ARGS__))

/* Keeps its arguments unless `kind` is a host kernel's. */
#define TEFF_UNLESS_HOST_(kind) TEFF_SECOND_(TEFF_KIND_##kind, TEFF_SPLAT_)
#define TEFF_KIND_TEFF_ON_HOST_ ~, TEFF_DROP_

#include "detail/lib/restore_macros.h"
#endif
