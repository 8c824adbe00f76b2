/* PTX, in the form that the emulator runs. It covers what teffcc emits. */
#ifndef EMULATOR_PTX_H
#define EMULATOR_PTX_H

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define OPCODES(X) \
  X(abs) X(add) X(addc) X(and) X(bfe) X(bfi) X(brev) X(clz) X(copysign) X(cvt) X(cvta) X(div) X(ex2) X(fma) \
  X(lg2) X(mad) X(madc) X(max) X(min) X(mul) X(neg) X(not) X(or) X(popc) X(prmt) X(rcp) X(rem) X(rsqrt) X(selp) \
  X(setp) X(shf) X(shl) X(shr) X(sqrt) X(sub) X(subc) X(xor) \
  X(mov) X(ld) X(st) X(atom) X(red) X(isspacep) X(fence) X(bra) X(call) X(ret) X(exit) X(trap) X(nanosleep) \
  X(barrier) X(bar) X(activemask) X(shfl) X(vote) X(match) X(griddepcontrol)

/* An atomic's operation is a modifier. Those that change nothing in a sequential machine are not listed. */
#define MODIFIERS(X) \
  X(hi) X(wide) X(cc) X(sat) X(l) X(wrap) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(eq) X(ne) X(lt) X(le) \
  X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(add) X(and) X(or) X(xor) X(min) X(max) \
  X(exch) X(cas) X(all) X(nc)
/* clang-format on */

#define AS_OPCODE(name) OP_##name,
#define AS_MODIFIER(name) MODIFIER_##name,
typedef enum { OPCODES(AS_OPCODE) } opcode;
enum { MODIFIERS(AS_MODIFIER) };
#define HAS(step, name) ((step)->modifiers >> MODIFIER_##name & 1)

/* Every frame starts with these registers, so that every operand is a register plus a number. */
enum {
  ZERO,
  FRAME,
  PARAMETERS,
  SHARED,
  THREAD,
  THREADS,
  BLOCK_X,
  BLOCK_Y,
  BLOCKS_X,
  BLOCKS_Y,
  LANE,
  CARRY,
  SINK
};

typedef struct {
  uint32_t base;
  uint32_t bytes; /* of a variable */
  uint64_t number;
} operand;

typedef struct {
  char kind; /* 'b', 'u', 's', 'f', or 'p' for a predicate */
  uint8_t bits;
} value_type;

typedef struct {
  opcode code;
  value_type type, source; /* the second is a conversion's */
  uint64_t modifiers;
  uint32_t guard; /* the register of its predicate */
  bool guarded, negated;
  int count, results; /* operands in all, and in the first: a vector's, or what a call returns */
  operand *operands;
} instruction;

/* A frame is `registers` words and then `frame_bytes` of variables. The parameters start with the result. */
typedef struct function {
  char *name;
  instruction *steps;
  size_t step_count, registers, frame_bytes;
  operand *parameters;
  size_t parameter_count;
  unsigned allowed_shared_bytes;
  struct function *next;
} function;

typedef struct variable {
  char *name, *data;
  size_t bytes;
  struct variable *next;
} variable;

typedef struct {
  function *functions;
  variable *variables;
} module;

/* Ends the process on what it cannot read. */
module *parse_module(const char *text);
void free_module(module *loaded);

/* An instruction that only computes, from the values of its operands after the first. */
uint64_t compute(const instruction *step, const uint64_t values[4], uint64_t *carry);
uint64_t combine_atomically(const instruction *step, uint64_t old, uint64_t value, uint64_t replacement);

/* The low bits, extended as the type says. */
static inline uint64_t extended(uint64_t value, value_type type) {
  const int spare = 64 - type.bits;
  return type.kind == 's' ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

typedef struct {
  const function *entry;
  unsigned grid[2], threads, shared_bytes;
  char *parameters;
  uint64_t number, overlapped; /* its own, and that of a kernel that may be running when it starts, or 0 */
} launch;

/* Runs the blocks in order, and the threads of each in turns. Gives the fault that ended it, if any. */
CUresult run_grid(const launch *work);

/* The driver's vprintf. Gives the number of arguments that it took. */
int print_for_kernel(const char *format, const char *arguments);

/* Memory that kernels can reach. */
void *allocate_reachable(size_t bytes);
void free_reachable(void *memory);
bool is_reachable(uintptr_t address, size_t bytes);
bool is_registered(uintptr_t address);

/* These end the process if memory runs out. */
void *zeroed(size_t bytes);
void *grown(void *items, size_t count, size_t size);
#define APPEND(items, count) ((items) = grown(items, count, sizeof *(items)), &(items)[(count)++])

_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
