/* Traces each pointer that a kernel follows back to where it was read. One that was read from a value, or
 * from a view's elements, is an address on the host. */
#include "passes.h"
#include "refusal.h"
#include <string.h>
#include <teff/detail/gpu_abi.h>

/* A pointer in an element is two loads from the block. The rest are for local variables on the way. */
enum { MOST_LOADS = 4 };

/* Asks about the pointer that `loads` loads lead to from `value`. Each adds an offset first: the first load
 * the last one in `offset`. */
typedef struct {
  LLVMValueRef value;
  int loads;
  int64_t offset[MOST_LOADS];
} question;

typedef struct {
  const kernel *source;
  LLVMModuleRef module;
  value_list instructions;
  question *asked; /* also the queue of work */
  size_t count;
  const char *role;
  bool from_view;
} search;

/* A pointer that steps through a loop would otherwise be asked about at every offset. */
enum { MOST_OFFSETS = 64 };

/* Asks the same of another value. */
static void ask(search *s, LLVMValueRef value, question q) {
  size_t offsets = 0;
  q.value = value;
  for (size_t i = 0; i < s->count; i++)
    if (s->asked[i].value == value && s->asked[i].loads == q.loads &&
        (memcmp(s->asked[i].offset, q.offset, (size_t)q.loads * sizeof *q.offset) == 0 ||
         ++offsets == MOST_OFFSETS))
      return;
  *APPEND(s->asked, s->count) = q;
}

static void ask_callers(search *s, question q) {
  LLVMValueRef function = LLVMGetParamParent(q.value);
  unsigned index = 0;
  while (LLVMGetParam(function, index) != q.value) index++;
  for (size_t i = 0; i < s->instructions.count; i++) {
    LLVMValueRef call = s->instructions.item[i];
    if (!LLVMIsACallInst(call) || LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(function))
      continue;
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (callee == function || (LLVMIsAInstruction(callee) && !equal(name_of(function), GATHERED_ENTRY)))
      ask(s, LLVMGetOperand(call, index), q);
  }
}

static void ask_returns(search *s, question q) {
  for (size_t i = 0; i < s->instructions.count; i++) {
    LLVMValueRef exit = s->instructions.item[i];
    if (LLVMIsAReturnInst(exit) && function_of(exit) == LLVMGetCalledValue(q.value) &&
        LLVMGetNumOperands(exit))
      ask(s, LLVMGetOperand(exit, 0), q);
  }
}

/* Follows the operations that hand on a pointer unchanged. */
static void ask_sources(search *s, question q) {
  unsigned begin = 0, end = 1;
  switch (opcode_of(q.value)) {
  case LLVMSelect: begin = 1, end = 3; break;
  case LLVMPHI: end = LLVMCountIncoming(q.value); break;
  case LLVMInsertValue:
  case LLVMInsertElement: end = 2; break;
  case LLVMAdd:
  case LLVMAnd: end = is_constant_integer(LLVMGetOperand(q.value, 1)); break;
  case LLVMGetElementPtr:
  case LLVMBitCast:
  case LLVMAddrSpaceCast:
  case LLVMIntToPtr:
  case LLVMPtrToInt:
  case LLVMExtractValue:
  case LLVMExtractElement:
  case LLVMFreeze: break;
  case LLVMCall: ask_returns(s, q); return;
  default:
    if (LLVMIsAArgument(q.value)) ask_callers(s, q);
    return;
  }
  for (unsigned i = begin; i < end; i++) ask(s, LLVMGetOperand(q.value, i), q);
}

/* Asks what is written where the first load reads a local variable. */
static void ask_writers(search *s, question q) {
  const int64_t offset = q.offset[q.loads - 1];
  for (size_t i = 0; i < s->instructions.count; i++) {
    LLVMValueRef write = s->instructions.item[i];
    bool copies = LLVMIsAMemCpyInst(write) || LLVMIsAMemMoveInst(write);
    int64_t start = 0;
    if (!copies && !LLVMIsAStoreInst(write)) continue;
    if (base_of(s->module, LLVMGetOperand(write, !copies), &start) != q.value || start > offset) continue;
    question next = q;
    if (!copies) {
      next.loads--;
      if (start == offset) ask(s, LLVMGetOperand(write, 0), next);
    } else if (!is_constant_integer(LLVMGetOperand(write, 2)) ||
               offset - start < LLVMConstIntGetSExtValue(LLVMGetOperand(write, 2))) {
      next.offset[q.loads - 1] -= start;
      ask(s, LLVMGetOperand(write, 1), next);
    }
  }
}

static const char *value_at(const kernel *source, int64_t offset) {
  for (size_t i = 0; i < source->layout_count; i++) {
    const teff_gpu_layout_ *value = &source->layouts[i];
    if (value->offset >= 0 && offset >= value->offset && offset < value->offset + (int64_t)value->size)
      return value->role;
  }
  return NULL;
}

static void answer(search *s, question q) {
  if (q.loads) q.value = base_of(s->module, q.value, &q.offset[q.loads - 1]);
  if (LLVMIsALoadInst(q.value)) {
    if (q.loads == MOST_LOADS) return;
    q.offset[q.loads++] = 0;
    ask(s, LLVMGetOperand(q.value, 0), q);
  } else if (q.loads && is_block(q.value)) {
    const int64_t offset = q.offset[q.loads - 1];
    s->role = value_at(s->source, offset);
    /* The arguments' other pointers lead to views. The head's lead to scratch, which the host never writes.
     */
    s->from_view |= q.loads > 1 && offset >= (int64_t)sizeof(teff_gpu_head_);
  } else if (q.loads && LLVMIsAAllocaInst(q.value)) {
    ask_writers(s, q);
  } else {
    ask_sources(s, q);
  }
}

refusal check_pointer_origins(LLVMValueRef instruction, const kernel *source, value_list instructions) {
  search s = {.source = source,
              .module = LLVMGetGlobalParent(function_of(instruction)),
              .instructions = instructions};
  const question itself = {0};
  const bool is_call = LLVMIsACallInst(instruction) && !*callee_name(instruction);
  if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction) || LLVMIsAStoreInst(instruction))
    ask(&s, LLVMGetOperand(instruction, 1), itself);
  if (LLVMIsAMemIntrinsic(instruction) || LLVMIsALoadInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
      LLVMIsAAtomicCmpXchgInst(instruction) || matches(callee_name(instruction), "vprintf " STRING_MARKER))
    ask(&s, LLVMGetOperand(instruction, 0), itself);
  if (is_call) ask(&s, LLVMGetCalledValue(instruction), itself);
  for (size_t i = 0; i < s.count && !s.role; i++) answer(&s, s.asked[i]);
  if (!s.role && !s.from_view) return (refusal){0};

  const char *holder = s.role ? format("the value '%s'", s.role) : "a view";
  if (is_call)
    return (refusal){.deed = format("calls a function through a pointer held in %s", holder),
                     .cure = "pass an index into a const table of functions instead"};
  return (refusal){
      .deed = format("follows a pointer held in %s, which points into the host's memory", holder),
      .cure = s.role
                  ? "wrap the memory with teff_wrap, and pass that view in a role of its own or in a bundle"
                  : "store an index in place of the pointer, and pass the view that it indexes in a role"};
}
