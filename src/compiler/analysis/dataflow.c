#include "compiler/analysis/dataflow.h"

#include "compiler/lower/passes.h"
#include <stdlib.h>
#include <teff/span.h>

typedef struct {
  instruction_facts *all;
  size_t count;
  uint64_t in_locals; /* the sources of all that is stored in local variables, which are not told apart */
  uint64_t steering;  /* those of branches, addresses and helpers' arguments, which every store has too */
} flow;

static int by_instruction(const void *first, const void *second) {
  const uintptr_t a = (uintptr_t)((const instruction_facts *)first)->instruction,
                  b = (uintptr_t)((const instruction_facts *)second)->instruction;
  return (a > b) - (a < b);
}

static uint64_t sources_of(const flow *state, LLVMValueRef value) {
  const instruction_facts *found = bsearch(&(instruction_facts){.instruction = value}, state->all,
                                           state->count, sizeof *state->all, by_instruction);
  return found ? found->sources : 0;
}

static bool calls_helper(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) && !LLVMIsDeclaration(LLVMGetCalledValue(instruction));
}

/* Says whether anything has changed. */
static bool propagate(flow *state, instruction_facts *one) {
  LLVMValueRef instruction = one->instruction;
  const uint64_t before[] = {one->sources, state->in_locals};
  bool has_address = false;
  for (int k = 0; k < LLVMGetNumOperands(instruction); k++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)k);
    const uint64_t sources = sources_of(state, operand);
    one->sources |= sources;
    if (!is_pointer(operand) || LLVMIsAFunction(operand)) continue;
    has_address = true;
    state->steering |= sources;
  }
  one->sources |= one->loads;
  const bool may_load = LLVMIsALoadInst(instruction) || LLVMIsACallInst(instruction);
  if (has_address && may_load) one->sources |= state->in_locals;
  if (has_address && !one->stores && (LLVMIsAStoreInst(instruction) || LLVMIsACallInst(instruction)))
    state->in_locals |= one->sources;
  if (LLVMIsATerminatorInst(instruction) || calls_helper(instruction)) state->steering |= one->sources;
  return one->sources != before[0] || state->in_locals != before[1];
}

void find_sources(instruction_facts *all, size_t count) {
  flow state = {all, count, 0, 0};
  qsort(all, count, sizeof *all, by_instruction);
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (size_t i = 0; i < count; i++) has_changed |= propagate(&state, &all[i]);
  }
  for (size_t i = 0; i < count; i++) all[i].sources |= state.steering;
}

enum { DIVISION_WORK = 12, MATH_WORK = 30, LOOP_TURNS = 8, MOST_WORK = 1 << 16, DEEPEST_HELPER = 3 };

static uint32_t work_of_function(LLVMValueRef function, int depth);

static uint32_t work_of_call(LLVMValueRef call, int depth) {
  const char *name = callee_name(call);
  if (calls_helper(call))
    return depth < DEEPEST_HELPER ? work_of_function(LLVMGetCalledValue(call), depth + 1) : MATH_WORK;
  if (matches(name, OFFSET_MARKER "* llvm.lifetime* teff_gpu_*")) return 0;
  if (matches(name, "llvm.fm* llvm.fabs* llvm.m* llvm.copysign* fabs* fmin* fmax*")) return 1;
  return matches(name, "llvm.sqrt* sqrt*") ? DIVISION_WORK : MATH_WORK;
}

static uint32_t work_of_instruction(LLVMValueRef instruction, int depth) {
  const uint32_t width = LLVMTypeOf(instruction) == LLVMDoubleType() ? 2 : 1;
  switch (opcode_of(instruction)) {
  case LLVMCall: return width * work_of_call(instruction, depth);
  case LLVMFDiv:
  case LLVMSDiv:
  case LLVMUDiv:
  case LLVMSRem:
  case LLVMURem: return width * (LLVMIsAConstant(LLVMGetOperand(instruction, 1)) ? 2 : DIVISION_WORK);
  case LLVMFAdd:
  case LLVMFSub:
  case LLVMFMul:
  case LLVMFCmp:
  case LLVMICmp:
  case LLVMSelect:
  case LLVMMul:
  case LLVMXor:
  case LLVMLShr: return width;
  default: return 0;
  }
}

static uint32_t work_of_function(LLVMValueRef function, int depth) {
  uint32_t work = 0;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef next = LLVMGetFirstInstruction(block); next && work < MOST_WORK;
         next = LLVMGetNextInstruction(next))
      work += work_of_instruction(next, depth);
  return teff_min(has_loop(function) ? work * LOOP_TURNS : work, (uint32_t)MOST_WORK);
}

uint32_t estimate_work(LLVMValueRef step) { return work_of_function(step, 0); }
