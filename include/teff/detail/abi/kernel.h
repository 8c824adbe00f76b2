/* How the kernel macro describes a kernel to the library, and how the library drives its loops. */
#ifndef TEFF_DETAIL_ABI_KERNEL_H
#define TEFF_DETAIL_ABI_KERNEL_H

#include "../../range.h"
#include "gpu_code.h"

/* The build makes this header. An editor can read the source tree without it, but no library takes such a
 * kernel. */
#if __has_include("stamp.h")
#include "stamp.h"
#else
#define TEFF_ABI_ (-1)
#endif

TEFF_BEGIN_C_

enum {
  TEFF_VALUE_,
  TEFF_SPAN_,
  TEFF_ARRAY_,
  TEFF_EACH_,
  TEFF_RESULT_,      /* reduce and scan: the caller passes a pointer */
  TEFF_RESULT_VIEW_, /* reduce_into */
  TEFF_TARGET_,
  TEFF_SCRATCH_,
  TEFF_BUNDLE_,
  TEFF_RESULT_ARRAY_ /* reduce_array */
};

/* The numbers that a built-in operation folds, which lie at the start of its partial result. */
typedef struct {
  uint8_t kind, size; /* a teff_kind, in which TEFF_SIGNED stands for any integer */
  uint16_t count;
} teff_numbers_;

/* A role of a kernel, or a field of a bundle. */
typedef struct teff_role_ {
  const char *name;
  uint8_t kind, access, rank;
  uint32_t size;   /* of one element or value */
  uint32_t offset; /* in the kernel's arguments, or in the bundle's spans */
  uint32_t source; /* a result's offset in the partial, or a field's offset in the caller's bundle */
  uint32_t count;  /* of the views in an array */
  const struct teff_role_ *fields;
  teff_numbers_ numbers; /* of a result. With a TEFF_REDUCER, their kind is TEFF_OPAQUE */
} teff_role_;

enum {
  TEFF_REDUCES_ = 1,
  TEFF_SCANS_ = 2,
  TEFF_SCATTERS_ = 4, /* a scatter or reduce_array role, of which threads may have private copies */
  TEFF_REDUCES_ARRAYS_ = 16384,
  TEFF_HAS_EACH_ = 8,
  TEFF_HAS_SCRATCH_ = 16,
  TEFF_HAS_COLUMNS_ = 32, /* column-major data needs a loop of its own */
  TEFF_ORDERED_ = 64,     /* partial results must join in index order */
  TEFF_TEAMS_ = 128,
  TEFF_ON_HOST_ = 256,
  TEFF_HAS_SPANS_ = 512,      /* a role that the body indexes by itself */
  TEFF_HAS_MATRIX_ = 1024,    /* an in or inout role of rank 2 */
  TEFF_HAS_WORDS_ = 2048,     /* an each_ role whose elements have more than two bytes */
  TEFF_HAS_BOX_ = 4096,       /* an in or inout role of a rank above 2 */
  TEFF_IN_PLACE_ = 8192,      /* teffcc has made it from a loop */
  TEFF_OPTIONAL_ = 1 << 20,   /* that loop can stay with the host's OpenMP */
  TEFF_INT_INDICES_ = 1 << 21 /* its range fits in ints */
};

#define TEFF_IS_PLAIN_(traits) (!((traits) & (TEFF_SCANS_ | TEFF_SCATTERS_ | TEFF_TEAMS_ | TEFF_ON_HOST_)))
#define TEFF_IS_FUSABLE_(traits) (((traits) & TEFF_HAS_EACH_) && TEFF_IS_PLAIN_(traits))

/* Such a kernel has one loop for all strategies, in which each target follows its own. The threads decide the
 * strategy, and separate loops would fuse different multiplications, and so round differently. */
#define TEFF_FOLDS_AND_SCATTERS_(traits) \
  (((traits) & TEFF_SCATTERS_) && ((traits) & (TEFF_REDUCES_ | TEFF_REDUCES_ARRAYS_ | TEFF_SCANS_)))

/* What a loop may assume. STRIDED assumes nothing, and CHECKED also runs a single iteration.
 * ROW, COLUMN  The last or the first stride of each span is 1, and no written argument overlaps another.
 * MERGED       Either of those, and within the tile each each_ role's elements are contiguous across rows.
 * TRIPLES      ROW, and each span of rank 2 has rows of 3 with no gaps. A second index runs from 0 to 3, and
 *              the tile holds whole rows.
 * COUPLES      The same with rows of 2, for a kernel with two indices. */
enum { TEFF_ROW_, TEFF_COLUMN_, TEFF_STRIDED_, TEFF_CHECKED_, TEFF_MERGED_, TEFF_TRIPLES_, TEFF_COUPLES_ };

/* Which kernels have the last three loops. One with only each_ roles seldom uses its indices, which a merged
 * loop has to work out. */
#define TEFF_CAN_MERGE_(traits, rank) \
  (TEFF_IS_PLAIN_(traits) && (rank) > 1 && ((traits) & (TEFF_HAS_EACH_ | TEFF_HAS_SPANS_)) == TEFF_HAS_EACH_)
#define TEFF_TAKES_TRIPLES_(traits, rank)                                  \
  (TEFF_IS_PLAIN_(traits) && ((traits) & ((rank) == 1   ? TEFF_HAS_MATRIX_ \
                                          : (rank) == 2 ? TEFF_HAS_SPANS_  \
                                                        : 0)))

#define TEFF_TAKES_COUPLES_(traits, rank) ((rank) == 2 && TEFF_TAKES_TRIPLES_(traits, rank))
#define TEFF_WIDTH_OF_(layout) ((layout) == TEFF_TRIPLES_ ? 3 : (layout) == TEFF_COUPLES_ ? 2 : 0)

enum { TEFF_BASELINE_, TEFF_AVX2_, TEFF_AVX512_ };

enum { TEFF_MAX_PARTIAL_ = 2048, TEFF_MAX_COLLECTIVE_ = 128 };

typedef struct {
  teff_index at_[TEFF_MAX_INDICES];
} teff_point_;

/* A helper function can use the team calls if it has a parameter `teff_team teff_this_team`. */
typedef struct {
  int rank, size;  /* this thread among the team's */
  int lane, lanes; /* this vector lane among the thread's */
  void *state_;
} teff_team;

/* An index in a MERGED loop, as a function of the iteration's number n, which is below 2^TEFF_MERGED_BITS_:
 * base + n / period - n / next_period * extent. The periods are held as reciprocals, in fixed point. */
typedef struct {
  teff_index base, extent;
  uint64_t per_period, per_next_period;
} teff_merged_axis_;

enum { TEFF_MERGED_BITS_ = 21, TEFF_RECIPROCAL_BITS_ = 2 * TEFF_MERGED_BITS_ };

/* `count_` iterations of the box from `begin_` to `end_`, from `start_` on. order_[0] is the fastest axis. */
typedef struct {
  teff_point_ start_, begin_, end_;
  teff_index count_;
  uint8_t order_[TEFF_MAX_INDICES];
  uint8_t layout_, instructions_, final_;
  uint8_t strategy_; /* of every scatter target, in a ROW or COLUMN loop: TEFF_SCATTER_PLAIN or _PRIVATE */
  uint8_t fresh_;    /* the partial holds nothing yet; not for CHECKED */
  teff_team team_;
  teff_index number; /* of the first iteration, in a MERGED loop */
  teff_merged_axis_ merged[TEFF_MAX_INDICES];
} teff_tile_;

/* What the back ends remember about a kernel between launches. */
typedef struct {
  float cost;       /* clock ticks per iteration on one CPU thread; 0 if unknown */
  int32_t distrust; /* how many more launches must not lower `cost` */
  uint32_t flags;
  int32_t unevenness; /* rises with each launch whose CPU shares were uneven, and falls with each other */
  uint64_t debug_launches;
  uint64_t session;
  void *loaded, *cpu_loops, *plans;
} teff_memo_;

typedef struct {
  const char *name;
  int abi; /* TEFF_ABI_, so that a library from other headers refuses the kernel. These two never move */
  int traits, rank;
  const teff_role_ *roles;             /* up to one with no name */
  size_t block_size, arguments_offset; /* the block is a teff_gpu_head_ and then the arguments */
  size_t partial_size;
  /* The host compiler's loop. It runs a tile, and folds its iterations into `partial`. */
  void (*run)(const void *arguments, const teff_tile_ *tile, void *partial);
  /* Folds `part` into `total`. With no `part`, sets `total` to the identity. */
  void (*join)(void *total, const void *part);
  /* The same for `count` elements of the scatter or reduce_array role at `offset`. For a scatter, identities
   * in `part` write nothing. */
  void (*merge)(size_t offset, void *total, const void *part, teff_index count);
  const teff_gpu_code_ *gpu;
  teff_memo_ *memo;
} teff_kernel_;

/* `arguments` holds the address of what the caller passed for each role, or NULL for a result pointer that is
 * known to point to too little memory. */
TEFF_API_ teff_status teff_launch_(const teff_kernel_ *kernel, const teff_range *range,
                                   const void *const *arguments);

/* What a loop in place knows besides its roles: where it stands, and the variables whose addresses it takes.
 */
typedef struct {
  const void *address;
  size_t size;
} teff_loop_variable_;

enum { TEFF_LOOP_THREADS_ = 2 * TEFF_MAX_INDICES, TEFF_LOOP_GRAIN_ };

typedef struct {
  const char *place;
  const long
      *numbers; /* a begin and an end for each of six indices, and then the two below, which may be 0 */
  const teff_loop_variable_ *variables;
  size_t variable_count;
} teff_loop_;

/* Says whether to launch the loop's kernel. If not, the loop runs as it was written. */
TEFF_API_ int teff_takes_loop_(const teff_kernel_ *kernel);

/* A loop from OpenMP that cannot run is no error, since the host then runs it. */
typedef enum { TEFF_LOOP_RAN_, TEFF_LOOP_STAYS_, TEFF_LOOP_FAILED_ } teff_loop_outcome_;
TEFF_API_ teff_loop_outcome_ teff_launch_loop_(const teff_kernel_ *kernel, const void *const *arguments,
                                               const teff_loop_ *loop);

/* A CHECKED iteration shows its body each single value in the place that teff_lend_ gives, where the debug
 * back end sees a stray index or write. teff_reclaim_ then copies the writable ones back. */
TEFF_API_ void *teff_lend_(const void *cell, size_t size, const char *role, int writable);
TEFF_API_ void teff_reclaim_(void);

/* What one iteration knows besides its indices. Those before `team_` are compile-time constants. */
typedef struct {
  int layout_, final_, chained_;
  int merged_;   /* on a GPU: the element of every each_ role is at `distance_` */
  int strategy_; /* of every scatter target, or 0 if each has its own */
  teff_team team_;
  char *scratch_, *cells_;
  teff_index distance_;
  const teff_point_
      *start_; /* in a MERGED loop: each each_ role's element is `distance_` after this point's */
} teff_context_;

TEFF_INLINE_ teff_context_ teff_context_of_(int layout, int final) {
  teff_context_ context = {layout, final, 0, 0, 0, {0, 1, 0, 1, 0}, 0, 0, 0, 0};
  return context;
}

/* The axis at `position` in the loop nest, fastest first. */
TEFF_INLINE_ int teff_axis_(int layout, int rank, const uint8_t *order, int position) {
  return rank == 1 || layout == TEFF_COLUMN_ ? position
         : layout == TEFF_ROW_               ? rank - 1 - position
                                             : order[position];
}

/* Constant subscripts keep a point in registers even when `axis` is known only at run time. */
TEFF_INLINE_ teff_point_ teff_moved_(const teff_point_ *from, int axis, teff_index distance) {
  teff_point_ to = {{from->at_[0] + (axis == 0) * distance, from->at_[1] + (axis == 1) * distance,
                     from->at_[2] + (axis == 2) * distance, from->at_[3] + (axis == 3) * distance,
                     from->at_[4] + (axis == 4) * distance, from->at_[5] + (axis == 5) * distance}};
  return to;
}

TEFF_END_C_
#endif
