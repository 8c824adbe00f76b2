#include "compiler/vectorize/vectorize.h"

#include "compiler/cpu/math.h"
#include "compiler/ir/versions.h"
#include "compiler/vectorize/emitter.h"

enum { MOST_LANES = 32, FEWEST_LANES = 4, LIGHT_INSTRUCTIONS = 150, MOST_INSTRUCTIONS = 20000 };
static const double LEAST_GAIN = 1.15;

/* The host's calling convention passes small structs as vectors, which outlive the inlining. */
static void split_vector_access(LLVMValueRef access) {
  LLVMBuilderRef builder = builder_before(access);
  LLVMTypeRef element = LLVMGetElementType(type_in(access));
  const unsigned size = (unsigned)size_of(LLVMGetGlobalParent(function_of(access)), element);
  LLVMValueRef loaded = LLVMGetPoison(type_in(access));
  for (unsigned k = 0; k < LLVMGetVectorSize(type_in(access)); k++) {
    LLVMValueRef index = word_constant(k),
                 address = LLVMBuildGEP2(builder, element, address_in(access), &index, 1, "");
    LLVMValueRef part =
        LLVMIsALoadInst(access)
            ? LLVMBuildLoad2(builder, element, address, "")
            : LLVMBuildStore(builder, LLVMBuildExtractElement(builder, LLVMGetOperand(access, 0), index, ""),
                             address);
    LLVMSetAlignment(part, LLVMGetAlignment(access) < size ? LLVMGetAlignment(access) : size);
    if (LLVMIsALoadInst(access)) loaded = LLVMBuildInsertElement(builder, loaded, part, index, "");
  }
  replace_instruction(access, loaded);
}

static bool is_access(LLVMValueRef instruction) {
  return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
}

static void simplify(const iteration *body, LLVMTargetMachineRef machine) {
  run_passes(body->module, machine,
             "function(sroa,early-cse<memssa>," COMBINE
             ",simplifycfg,loop-mssa(loop-rotate,licm),sroa," COMBINE
             ",simplifycfg,early-cse<memssa>,dse,adce)");
  const value_list all = instructions_in(body->function);
  for (size_t i = 0; i < all.count; i++)
    if (is_access(all.item[i]) && LLVMGetTypeKind(type_in(all.item[i])) == LLVMVectorTypeKind)
      split_vector_access(all.item[i]);
  lower_switches(body->module, machine);
  run_passes(body->module, machine, "function(scalarizer,instsimplify,adce,loop-simplify,lcssa)");
}

typedef struct {
  bool has_loop, has_call, has_steps;
} features;

static features features_of(iteration *body, value_list all) {
  features found = {false, false, false};
  for (size_t number = 0; number < body->graph.count; number++)
    found.has_loop |= is_header(body->graph.blocks[number]);
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef next = all.item[i];
    found.has_call |= LLVMIsACallInst(next) && !is_elementwise(next) && !is_uniform(shape_of(body, next));
    found.has_steps |= is_access(next) && short_step(body, next) > 1;
  }
  return found;
}

/* One vector of the widest element that the lanes move or mostly compute with. Loops and calls make long
 * chains of dependent operations, and get two, so that the processor can overlap them. */
static unsigned choose_width(iteration *body, vector_wish wish, value_list all) {
  uint64_t widest = 1, floats = 0, doubles = 0;
  for (size_t i = 0; i < all.count; i++) {
    LLVMValueRef next = all.item[i];
    if (shape_of(body, next).kind != VARYING) continue;
    floats += LLVMTypeOf(next) == LLVMFloatType();
    doubles += LLVMTypeOf(next) == LLVMDoubleType();
    if (is_access(next) && size_of(body->module, type_in(next)) > widest)
      widest = size_of(body->module, type_in(next));
  }
  const uint64_t computed = doubles > floats ? sizeof(double) : floats ? sizeof(float) : 1;
  if (computed > widest) widest = computed;
  const features found = features_of(body, all);
  const bool is_heavy = found.has_loop || found.has_call;
  if (wish.partials && !is_heavy) return wish.partials;
  const uint64_t width = wish.unit->bits / 8 / widest << is_heavy,
                 most = wish.partials ? wish.partials : MOST_LANES;
  return (unsigned)(width > most ? most : width < FEWEST_LANES ? FEWEST_LANES : width);
}

vector_outcome vectorize(LLVMValueRef scalar, const char *name, LLVMTargetMachineRef machine,
                         vector_wish wish) {
  const vector_outcome none = {1, false};
  iteration body = {LLVMGetGlobalParent(scalar), scalar, wish.width ? wish.width : FEWEST_LANES, {0}, {0}};
  simplify(&body, machine);
  value_list all = instructions_in(scalar);
  if (all.count > MOST_INSTRUCTIONS) return none;
  if (!wish.width) {
    if (!find_shapes(&body)) return none;
    body.width = choose_width(&body, wish, all);
    body.shapes = (value_table){0};
  }
  if (!separate_locals(&body) || !find_shapes(&body)) return none;
  all = instructions_in(scalar);
  const features found = features_of(&body, all);
  const bool is_light = !found.has_loop && !found.has_call && all.count <= LIGHT_INSTRUCTIONS;
  /* LLVM's loop vectorizer serves neighbouring members with the same loads, but takes only simple bodies. */
  const bool suits_llvm =
      !found.has_call && found.has_steps && body.graph.count == 1 && wish.may_leave_to_llvm;
  if (!wish.width && (suits_llvm || estimate_gain(&body, wish.unit) < LEAST_GAIN)) return none;

  LLVMValueRef made = LLVMAddFunction(body.module, name, LLVMGlobalGetValueType(scalar));
  emit_function(&(emitter){&body, wish.unit, body.width, made, LLVMCreateBuilder(), NULL, {0}, {0}});
  return (vector_outcome){body.width, is_light};
}
