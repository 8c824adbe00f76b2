/* The contract between the kernel macro, the compiler and the GPU back end.
 *
 * teffcc compiles a file twice with the same TEFF_UNIT_, an identifier unique to that compilation. In the
 * pass that has TEFF_DEVICE_PASS, each kernel defines a root. At link time the compiler turns each root into
 * the teff_gpu_code_ that the host pass refers to. */
#ifndef TEFF_DETAIL_ABI_GPU_CODE_H
#define TEFF_DETAIL_ABI_GPU_CODE_H

#include "../lib/arrays.h"
#include "footprint.h"
#include "reach.h"
#include <stddef.h>
#include <stdint.h>

TEFF_BEGIN_C_

enum { TEFF_TARGET_NVPTX_ = 1, TEFF_TARGET_CPU_ };

/* The flags of an image. */
enum {
  TEFF_IMAGE_PRINTS_ = 1,
  TEFF_IMAGE_RECURSES_ = 2, /* so a driver cannot work out how much stack it needs */
  TEFF_IMAGE_LOCKS_ = 4,    /* it has the variable TEFF_GPU_LOCK_TABLE_, which the back end must set */
  TEFF_IMAGE_HAS_LINES_ = 8
};
#define TEFF_GPU_LOCK_TABLE_ "teff_locks"

/* Code that a target's driver can load. It has one kernel, whose one parameter is the launch's block. */
typedef struct {
  uint32_t target, flags;
  const char *entry;
  const void *code;
  size_t size;
} teff_gpu_image_;

/* The CPU has bitcode of its own, since its iteration has other math functions and rounds otherwise. */
typedef struct {
  const char *ready; /* NULL if only the host compiler's loop can run the kernel */
  const void *bitcode;
  uint32_t bitcode_size;
  uint32_t is_heavy;  /* an iteration has a loop or a math function */
  uint64_t digest[2]; /* of both */
} teff_cpu_code_;

/* What a kernel carries. The ready code serves every launch. The compiler makes faster code for a particular
 * kind of launch from the bitcode, which holds one iteration and all that it calls. Both give the same bits.
 */
typedef struct {
  uint32_t block_alignment;
  uint32_t is_straight; /* an iteration has no loop and no call, so all take about as long */
  uint32_t work;        /* with footprints: a rough count of an iteration's arithmetic instructions */
  uint32_t ready_count;
  const teff_gpu_image_ *ready; /* one for each target */
  const void *bitcode;
  size_t bitcode_size;
  uint64_t bitcode_digest[2];

  /* Between them they hold every access of an iteration. There are none if that could not be shown. */
  const teff_footprint_ *footprints;
  size_t footprint_count;

  /* The steps of a formula that the library has added to its own kernel, or NULL. */
  const struct teff_formula_code_ *formula;

  teff_cpu_code_ cpu;

  const teff_reach_ *reach; /* NULL if the kernel touches only its roles */
} teff_gpu_code_;

/* `offset` is where the block or bundle holds a value, in which a pointer must not be followed, or else -1.
 * With `nested`, it is where it holds a bundle. A list ends with a NULL role. */
typedef struct teff_gpu_layout_ {
  const char *role, *type;
  uint64_t size, alignment;
  int64_t offset;
  const struct teff_gpu_layout_ *nested;
  const char
      *has_members; /* names teff_has_members_ for a struct or union, which tells teffcc to compare them */
} teff_gpu_layout_;

/* The functions in a kernel's bitcode, which the compiler's loops call.
 *   STEP     runs one iteration
 *   JOIN     is the kernel's `join`
 *   OPEN     resets the copies of scatter targets in shared memory, and FLUSH adds them to their targets
 *   DELIVER  stores the results of reduce_into roles */
enum { TEFF_GPU_STEP_, TEFF_GPU_JOIN_, TEFF_GPU_OPEN_, TEFF_GPU_FLUSH_, TEFF_GPU_DELIVER_, TEFF_GPU_PARTS_ };

typedef struct {
  const char *name, *file;
  uint64_t line, block_size, block_alignment;
  const teff_gpu_layout_ *layouts;
  uint64_t arguments_offset, traits, rank, partial_size;
  void (*parts[TEFF_GPU_PARTS_])(void);
} teff_gpu_root_;

/* A program or library that teffcc linked calls this from a constructor, with the path that the compiler had
 * then. */
TEFF_API_ void teff_note_code_(const char *compiler, int has_gpu_support);

/* One that has kernels calls this from a destructor. */
TEFF_API_ void teff_drop_code_(void);

#define TEFF_GPU_SYMBOL_(prefix, name) TEFF_CAT_(TEFF_CAT_(prefix, TEFF_UNIT_), _##name)

/* TEFF_EXPORT_GPU_ declares a kernel's GPU code, and TEFF_GPU_CODE_ is its address. `facts` is a
 * parenthesized list of the root's members after `layouts`. The rest is a run of
 *   TEFF_LAYOUT_(role, T), for each type that both compilers must lay out alike,
 *   TEFF_VALUE_LAYOUT_(role, T, offset), for such a type that the block holds as a value, and
 *   TEFF_NESTED_LAYOUTS_(role, list, offset), for a bundle whose run TEFF_DEFINE_LAYOUTS_(list, run) gave.
 * Only the device pass looks at `Block`, `facts` and the offsets. */
#define TEFF_LAYOUT_(role, T) TEFF_VALUE_LAYOUT_(role, T, -1)

/* clang-format off */
#if defined TEFF_TYPE_PASS_
/* Both compilers make this pass, for its debug information alone. */
#define TEFF_VALUE_LAYOUT_(role, T, offset) __typeof__(T) *role;
#define TEFF_NESTED_LAYOUTS_(role, list, offset) struct list role##_fields_;
#define TEFF_DEFINE_LAYOUTS_(list, ...) struct list { __VA_ARGS__ char teff_end_; };
#define TEFF_EXPORT_GPU_(name, Block, facts, ...) struct { __VA_ARGS__ char teff_end_; } teff_types_of_##name;
#define TEFF_GPU_CODE_(name) 0

#elif defined TEFF_DEVICE_PASS
extern const char teff_has_members_[];
/* The classes from 12 on are structs, unions and vectors. An array may hold those. */
#define TEFF_HAS_MEMBERS_(T) (__builtin_classify_type(*(__typeof__(T) *)0) >= 12 || TEFF_IS_ARRAY_(T))
#define TEFF_VALUE_LAYOUT_(role, T, offset) \
  {#role, #T, sizeof(T), __alignof__(T), (int64_t)(offset), 0, TEFF_HAS_MEMBERS_(T) ? teff_has_members_ : 0},
#define TEFF_NESTED_LAYOUTS_(role, list, offset) {#role, "", 0, 0, (int64_t)(offset), list, 0},
#define TEFF_DEFINE_LAYOUTS_(list, ...) static const teff_gpu_layout_ list[] = {__VA_ARGS__ {0}};
#define TEFF_EXPORT_GPU_(name, Block, facts, ...)                                       \
  TEFF_DEFINE_LAYOUTS_(teff_layouts_of_##name, __VA_ARGS__)                               \
  const teff_gpu_root_ TEFF_GPU_SYMBOL_(teff_root_, name) = {                             \
      #name, __FILE__, __LINE__, sizeof(Block), __alignof__(Block), teff_layouts_of_##name, \
      TEFF_SPLAT_ facts};
#define TEFF_GPU_CODE_(name) 0

#elif defined TEFF_UNIT_ || defined TEFF_PRECOMPILING_
/* Only assembly can fill a section that takes no room in the program, and only in a function can it take
 * operands. A record is a string and two numbers; one whose string is not empty starts a kernel. */
#define TEFF_RECORD_(text, size, alignment)                                                    \
  __asm__(".pushsection .teff_layouts,\"\"\n.asciz \"" text "\"\n.8byte %c0, %c1\n.popsection" \
          :: "i"(size), "i"(alignment));
#define TEFF_VALUE_LAYOUT_(role, T, offset) TEFF_RECORD_("", sizeof(T), __alignof__(T))
#define TEFF_NESTED_LAYOUTS_(role, list, offset) list();
#define TEFF_DEFINE_LAYOUTS_(list, ...) TEFF_INLINE_ void list(void) { __VA_ARGS__ }
#define TEFF_EXPORT_GPU_(name, Block, facts, ...)                                                      \
  extern const teff_gpu_code_ TEFF_GPU_SYMBOL_(teff_code_, name)                                         \
      __attribute__((__weak__, __visibility__("hidden")));                                               \
  __attribute__((__used__, __no_profile_instrument_function__)) static void teff_layouts_of_##name(void) { \
    TEFF_RECORD_(TEFF_STRING_(TEFF_UNIT_) "_" #name, 0, 0)                                               \
    __VA_ARGS__                                                                                          \
  }
#define TEFF_GPU_CODE_(name) &TEFF_GPU_SYMBOL_(teff_code_, name)

#else
#define TEFF_DEFINE_LAYOUTS_(list, ...)
#define TEFF_EXPORT_GPU_(name, Block, facts, ...)
#define TEFF_GPU_CODE_(name) 0
#endif
/* clang-format on */

TEFF_END_C_
#endif
