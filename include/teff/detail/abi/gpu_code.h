/* The contract between the kernel macro, teffcc and the GPU back end.
 *
 * teffcc compiles a file twice with the same TEFF_UNIT_, an identifier unique to that compilation. In the
 * pass that has TEFF_DEVICE_PASS, each kernel defines a root. At link time teffcc turns each root into the
 * teff_gpu_code_ that the host pass refers to. */
#ifndef TEFF_DETAIL_ABI_GPU_CODE_H
#define TEFF_DETAIL_ABI_GPU_CODE_H

#include "../lib/arrays.h"
#include <stdint.h>

TEFF_BEGIN_C_

enum { TEFF_GPU_ROW_, TEFF_GPU_COLUMN_, TEFF_GPU_STRIDED_, TEFF_GPU_FUSED_, TEFF_GPU_VARIANTS_ };
enum { TEFF_GPU_PTX_ = 1 };

/* Ends an image whose calls can recurse, so that the driver cannot work out how much stack it needs. */
#define TEFF_GPU_RECURSIVE_ "// teff_recursive\n"

/* Ends an image whose iterations have no loop and no call, and so all take about as long. */
#define TEFF_GPU_STRAIGHT_ "// teff_straight\n"

/* Each image is a whole module with one kernel, called `entry`, whose one parameter is the argument block.
 * Its other definitions have names that start with "teff_private_". A missing variant is NULL. */
typedef struct {
  uint64_t format;
  const char *entry;
  const char *image[TEFF_GPU_VARIANTS_];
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

typedef struct {
  const char *name, *file;
  uint64_t line, block_size, block_alignment;
  void (*entry[TEFF_GPU_VARIANTS_])(const void *block);
  const teff_gpu_layout_ *layouts;
} teff_gpu_root_;

/* A program or library that teffcc linked with GPU support calls this from a constructor. */
TEFF_API_ void teff_note_gpu_code_(void);

#define TEFF_GPU_SYMBOL_(prefix, name) TEFF_CAT_(TEFF_CAT_(prefix, TEFF_UNIT_), _##name)

/* TEFF_EXPORT_GPU_ declares a kernel's GPU code, and TEFF_GPU_CODE_ is its address. `entries` is a
 * parenthesized list of functions or NULLs. The rest is a run of
 *   TEFF_LAYOUT_(role, T), for each type that both compilers must lay out alike,
 *   TEFF_VALUE_LAYOUT_(role, T, offset), for such a type that the block holds as a value, and
 *   TEFF_NESTED_LAYOUTS_(role, list, offset), for a bundle whose run TEFF_DEFINE_LAYOUTS_(list, run) gave.
 * Only the device pass looks at `Block`, `entries` and the offsets. */
#define TEFF_LAYOUT_(role, T) TEFF_VALUE_LAYOUT_(role, T, -1)

/* clang-format off */
#if defined TEFF_TYPE_PASS_
/* Both compilers make this pass, for its debug information alone. */
#define TEFF_VALUE_LAYOUT_(role, T, offset) __typeof__(T) *role;
#define TEFF_NESTED_LAYOUTS_(role, list, offset) struct list role##_fields_;
#define TEFF_DEFINE_LAYOUTS_(list, ...) struct list { __VA_ARGS__ char teff_end_; };
#define TEFF_EXPORT_GPU_(name, Block, entries, ...) struct { __VA_ARGS__ char teff_end_; } teff_types_of_##name;
#define TEFF_GPU_CODE_(name) 0

#elif defined TEFF_DEVICE_PASS
extern const char teff_has_members_[];
/* The classes from 12 on are structs, unions and vectors. An array may hold those. */
#define TEFF_HAS_MEMBERS_(T) (__builtin_classify_type(*(__typeof__(T) *)0) >= 12 || TEFF_IS_ARRAY_(T))
#define TEFF_VALUE_LAYOUT_(role, T, offset) \
  {#role, #T, sizeof(T), __alignof__(T), (int64_t)(offset), 0, TEFF_HAS_MEMBERS_(T) ? teff_has_members_ : 0},
#define TEFF_NESTED_LAYOUTS_(role, list, offset) {#role, "", 0, 0, (int64_t)(offset), list, 0},
#define TEFF_DEFINE_LAYOUTS_(list, ...) static const teff_gpu_layout_ list[] = {__VA_ARGS__ {0}};
#define TEFF_EXPORT_GPU_(name, Block, entries, ...)                                       \
  TEFF_DEFINE_LAYOUTS_(teff_layouts_of_##name, __VA_ARGS__)                               \
  const teff_gpu_root_ TEFF_GPU_SYMBOL_(teff_root_, name) = {                             \
      #name, __FILE__, __LINE__, sizeof(Block), __alignof__(Block), {TEFF_SPLAT_ entries}, \
      teff_layouts_of_##name};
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
#define TEFF_EXPORT_GPU_(name, Block, entries, ...)                                                      \
  extern const teff_gpu_code_ TEFF_GPU_SYMBOL_(teff_code_, name)                                         \
      __attribute__((__weak__, __visibility__("hidden")));                                               \
  __attribute__((__used__, __no_profile_instrument_function__)) static void teff_layouts_of_##name(void) { \
    TEFF_RECORD_(TEFF_STRING_(TEFF_UNIT_) "_" #name, 0, 0)                                               \
    __VA_ARGS__                                                                                          \
  }
#define TEFF_GPU_CODE_(name) &TEFF_GPU_SYMBOL_(teff_code_, name)

#else
#define TEFF_DEFINE_LAYOUTS_(list, ...)
#define TEFF_EXPORT_GPU_(name, Block, entries, ...)
#define TEFF_GPU_CODE_(name) 0
#endif
/* clang-format on */

TEFF_END_C_
#endif
