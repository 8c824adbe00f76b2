#include "compiler/target/nvptx/nvptx.h"

const target *const targets[] = {
#ifdef TEFF_HAS_NVPTX
    &nvptx_target,
#endif
    NULL};

const target *find_target(uint32_t id) {
  for (const target *const *next = targets; *next; next++)
    if ((*next)->id == id) return *next;
  fail("this compiler has no target with the number %u", id);
}
