/* Traces each pointer that a kernel follows back to where it was read. One that was read from a value, or
 * from a view's elements, is an address on the host. */
#include "compiler/analysis/member_notes.h"
#include "compiler/analysis/refusal.h"
#include "compiler/lower/passes.h"
#include <string.h>
#include <teff/detail/abi/gpu_launch.h>

/* A pointer in an element is two loads from the block. The rest are for local variables on the way. */
enum { MOST_LOADS = 4 };

/* Asks about the pointer that `loads` loads lead to from `value`. Each adds an offset first: the first load
 * the last one in `offset`. Those stop at the start of an array that has a variable index, while the ones in
 * `member` go on into its first element. */
typedef struct {
  LLVMValueRef value;
  int loads;
  int64_t offset[MOST_LOADS], member[MOST_LOADS];
} question;

typedef struct {
  const kernel *source;
  LLVMModuleRef module;
  value_list instructions;
  question *asked; /* also the queue of work */
  size_t count;
  LLVMValueRef instruction;
  refusal_list *found;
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
    if (callee == function || (LLVMIsAInstruction(callee) && !equal(name_of(function), LOOPS_ENTRY)))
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
      next.member[q.loads - 1] -= start;
      ask(s, LLVMGetOperand(write, 1), next);
    }
  }
}

static const teff_gpu_layout_ *value_at(const kernel *source, int64_t offset) {
  for (size_t i = 0; i < source->layout_count; i++) {
    const teff_gpu_layout_ *value = &source->layouts[i];
    if (value->offset >= 0 && offset >= value->offset && offset < value->offset + (int64_t)value->size)
      return value;
  }
  return NULL;
}

/* Layouts do not say where the block holds a view, so this names the member in every view that has one. */
static const char *members_in_views(const kernel *source, int64_t offset) {
  const char *paths = NULL;
  for (size_t i = 0; i < source->layout_count; i++) {
    const teff_gpu_layout_ *view = &source->layouts[i];
    const int64_t size = (int64_t)view->size;
    const char *path =
        view->offset < 0 && size ? member_at(source, view->role, (offset % size + size) % size) : NULL;
    if (path) paths = paths ? format("%s' or '%s", paths, path) : path;
  }
  return paths;
}

static bool is_indirect_call(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) && !*callee_name(instruction);
}

/* `role` is NULL for a view, and `member` if it is not known. */
static void refuse_pointer(search *s, const char *role, const char *member) {
  const bool is_call = is_indirect_call(s->instruction);
  const char *kind = format("%s a pointer held in %s", is_call ? "calls a function through" : "follows",
                            role ? format("the value '%s'", role) : "a view");
  const char *named = member && !(role && equal(member, role)) ? format("%s, as '%s'", kind, member) : kind;
  const char *cure =
      is_call ? "pass an index into a const table of functions instead"
      : role  ? "wrap the memory with teff_wrap, and pass that view in a role of its own or in a bundle"
              : "store an index in place of the pointer, and pass the view that it indexes in a role";
  add_refusal(s->found, (refusal){s->instruction,
                                  is_call ? named : format("%s, which points into the host's memory", named),
                                  cure, kind});
}

static void answer(search *s, question q) {
  const int first = q.loads - 1;
  if (q.loads) {
    q.member[first] += offset_in_first_element(s->module, q.value);
    q.value = base_of(s->module, q.value, &q.offset[first]);
  }
  if (LLVMIsALoadInst(q.value)) {
    if (q.loads == MOST_LOADS) return;
    q.offset[q.loads] = q.member[q.loads] = 0;
    q.loads++;
    ask(s, LLVMGetOperand(q.value, 0), q);
  } else if (q.loads && is_block(q.value)) {
    const teff_gpu_layout_ *value = value_at(s->source, q.offset[first]);
    if (value)
      refuse_pointer(s, value->role, member_at(s->source, value->role, q.member[first] - value->offset));
    /* The arguments' other pointers lead to views. The head's lead to scratch, which the host never writes.
     */
    if (!value && q.loads > 1 && q.offset[first] >= (int64_t)sizeof(teff_gpu_head_))
      refuse_pointer(s, NULL, members_in_views(s->source, q.member[first - 1]));
  } else if (q.loads && LLVMIsAAllocaInst(q.value)) {
    ask_writers(s, q);
  } else {
    ask_sources(s, q);
  }
}

void check_pointer_origins(refusal_list *found, LLVMValueRef instruction, const kernel *source,
                           value_list instructions) {
  search s = {.source = source,
              .module = LLVMGetGlobalParent(function_of(instruction)),
              .instructions = instructions,
              .instruction = instruction,
              .found = found};
  const question itself = {0};
  if (LLVMIsAMemCpyInst(instruction) || LLVMIsAMemMoveInst(instruction) || LLVMIsAStoreInst(instruction))
    ask(&s, LLVMGetOperand(instruction, 1), itself);
  if (LLVMIsAMemIntrinsic(instruction) || LLVMIsALoadInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
      LLVMIsAAtomicCmpXchgInst(instruction) ||
      matches(callee_name(instruction), "vprintf " STRING_MARKER " " FORMAT_MARKER))
    ask(&s, LLVMGetOperand(instruction, 0), itself);
  if (is_indirect_call(instruction)) ask(&s, LLVMGetCalledValue(instruction), itself);
  for (size_t i = 0; i < s.count; i++) answer(&s, s.asked[i]);
}
