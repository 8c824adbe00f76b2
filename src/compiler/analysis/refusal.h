/* Finding and reporting what a GPU cannot run, or would run wrongly. */
#ifndef COMPILER_ANALYSIS_REFUSAL_H
#define COMPILER_ANALYSIS_REFUSAL_H

#include "compiler/link/program.h"

#define GUARD_CURE "keep it from the GPU with #ifndef TEFF_DEVICE_PASS"

typedef struct {
  LLVMValueRef instruction; /* NULL if it is about the kernel as a whole */
  const char *deed;         /* continues "kernel 'name' ..."; NULL if there is nothing to refuse */
  const char *cure;
  const char *kind; /* what stays the same of the deed at every level of optimization */
} refusal;

typedef struct {
  refusal *item;
  size_t count;
} refusal_list;

/* Ignores one with no deed. The kind is the deed unless it is given. */
void add_refusal(refusal_list *list, refusal found);

/* checks.c: one for each instruction that does something wrong. */
refusal_list find_refusals(LLVMModuleRef module, const target *chosen, const program *whole,
                           const kernel *source);

/* host_calls.c: why a function that has no definition on the GPU cannot be called. */
refusal check_host_call(const char *name, const program *whole);
const char *cure_for_missing(const program *whole);
extern const refusal wide_atomic;

/* origins.c: adds one for each pointer from the host that an instruction follows. */
void check_pointer_origins(refusal_list *found, LLVMValueRef instruction, const kernel *source,
                           value_list instructions);

/* report.c: for each deed, writes its places, the chain of calls to the first, and the cure.  */
void report_refusals(const kernel *source, refusal_list all);
void report_refusal(const kernel *source, refusal reason);

/* The instructions that refer to a global, directly or through constants, roughly in the source's order. */
value_list instructions_using(LLVMValueRef global);

#endif
