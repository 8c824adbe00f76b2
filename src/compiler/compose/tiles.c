/* Builds a kernel from a plan of overlapped tiles. Each launch gets arguments that are constant but for its
 * values and addresses. A staged span's shift is a tag, by which each teff_at on it is found once the body
 * has been inlined, and pointed at shared memory. */
#include "compiler/device/tiles.h"
#include "compiler/compose/variant.h"
#include "compiler/device/variant.h"
#include "compiler/link/gather.h"
#include "compiler/lower/passes.h"
#include <string.h>

/* No real shift is near this. */
#define FIRST_TAG INT64_MIN
enum { TAGS = MOST_TILE_STEPS * MOST_TILE_PATCHES, LARGEST_APART = 4096 };

/* With this prefix a function outlasts `unfold`, though nothing calls it yet. */
#define KEPT_OFFSET PART_PREFIX "offset"

#define CONSTANT(made, object) \
  add_constant_bytes((made)->module, &(object), sizeof(object), _Alignof(max_align_t))
#define CALL(builder, name, result, ...)                           \
  build_call(builder, name, result, (LLVMValueRef[]){__VA_ARGS__}, \
             sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef))

static LLVMTypeRef pointer_type(void) { return LLVMPointerType(LLVMInt8Type(), 0); }
static LLVMValueRef int_constant(int32_t value) {
  return LLVMConstInt(LLVMInt32Type(), (uint64_t)value, true);
}

static LLVMValueRef bytes_past(LLVMBuilderRef builder, LLVMValueRef address, int64_t bytes) {
  return LLVMBuildInBoundsGEP2(builder, LLVMInt8Type(), address,
                               (LLVMValueRef[]){word_constant((uint64_t)bytes)}, 1, "");
}

static LLVMValueRef memory_of(LLVMBuilderRef builder, LLVMValueRef head, int array) {
  return bytes_past(builder, head, (int64_t)(sizeof(teff_gpu_head_) + (size_t)array * sizeof(tile_memory)));
}

static void apply_patch(const variant *made, int step, int number, LLVMValueRef arguments, LLVMValueRef end) {
  const tile_plan *plan = made->order->tiles;
  const tile_patch *patch = &plan->patches[number];
  LLVMBuilderRef builder = builder_before(end);
  LLVMValueRef head = LLVMGetParam(function_of(end), 0), place = bytes_past(builder, arguments, patch->place),
               data;
  if (patch->kind == PATCH_VALUE) {
    const unsigned alignment = 1U << __builtin_ctz((unsigned)patch->place | _Alignof(max_align_t));
    LLVMBuildMemCpy(builder, place, alignment, bytes_past(builder, head, patch->offset), alignment,
                    word_constant((uint64_t)patch->size));
    return;
  }
  if (patch->kind == PATCH_GLOBAL) {
    data = CALL(builder, TILE_FUNCTION("source"), pointer_type(), memory_of(builder, head, patch->array),
                word_constant((uint64_t)patch->offset));
  } else if (patch->kind == PATCH_POINTER) {
    data = CALL(builder, TILE_FUNCTION("pointer"), pointer_type(), CONSTANT(made, plan->shape),
                CONSTANT(made, plan->arrays[patch->array]), int_constant(patch->at[0]));
  } else {
    data = CALL(builder, TILE_FUNCTION("slot"), pointer_type(), CONSTANT(made, plan->arrays[patch->array]));
    LLVMBuildStore(builder, word_constant((uint64_t)(FIRST_TAG + (int64_t)step * MOST_TILE_PATCHES + number)),
                   bytes_past(builder, place, sizeof(void *)));
  }
  LLVMBuildStore(builder, data, place);
}

/* Gives a tile_iteration. */
static LLVMValueRef add_iteration(const variant *made, int step) {
  static const teff_context_ context = {.layout_ = TEFF_STRIDED_, .final_ = 1, .team_ = {0, 1, 0, 1, NULL}};
  const tile_plan *plan = made->order->tiles;
  const tile_launch *own = &plan->launches[plan->steps[step].subject];
  LLVMValueRef function = LLVMAddFunction(
      made->module, format(TILE_FUNCTION("iteration.%d"), step),
      LLVMFunctionType(LLVMVoidType(), (LLVMTypeRef[]){pointer_type(), pointer_type()}, 2, false));
  add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  LLVMBuilderRef builder = LLVMCreateBuilder();
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
  LLVMValueRef end = LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);

  LLVMValueRef arguments = add_local(function, LLVMArrayType2(LLVMInt8Type(), (uint64_t)own->size));
  LLVMSetAlignment(arguments, TEFF_MAX_ALIGNMENT);
  LLVMBuildMemCpy(builder_before(end), arguments, TEFF_MAX_ALIGNMENT,
                  add_constant_bytes(made->module, plan->arguments + own->arguments, (unsigned)own->size,
                                     TEFF_MAX_ALIGNMENT),
                  TEFF_MAX_ALIGNMENT, word_constant((uint64_t)own->size));
  for (int k = 0; k < own->patch_count; k++) apply_patch(made, step, own->first_patch + k, arguments, end);
  CALL(builder_before(end), name_in_link((uint32_t)own->link, TEFF_GPU_STEP_), LLVMVoidType(), arguments,
       LLVMGetParam(function, 1), LLVMConstNull(pointer_type()), CONSTANT(made, context));
  return function;
}

static void add_step(const variant *made, int number, LLVMValueRef *registers, LLVMValueRef steps) {
  static const char *const names[] = {[TILE_FETCH] = TILE_FUNCTION("fetch"),
                                      [TILE_PUT] = TILE_FUNCTION("put"),
                                      [TILE_RUN] = TILE_FUNCTION("run"),
                                      [TILE_WALL] = TILE_FUNCTION("wall"),
                                      [TILE_STORE] = TILE_FUNCTION("store")};
  const tile_plan *plan = made->order->tiles;
  const tile_step *step = &plan->steps[number];
  LLVMValueRef head = LLVMGetParam(function_of(steps), 0),
               arguments[6] = {CONSTANT(made, plan->shape), CONSTANT(made, *step), LLVMGetOperand(steps, 0)};
  unsigned count = 3;
  if (step->kind == TILE_RUN || step->kind == TILE_WALL) {
    arguments[count++] = head;
    arguments[count++] = add_iteration(made, number);
  } else {
    arguments[count++] = CONSTANT(made, plan->arrays[step->subject]);
    arguments[count++] = memory_of(builder_before(steps), head, step->subject);
  }
  if (step->kind == TILE_FETCH || step->kind == TILE_PUT) {
    if (!registers[step->subject]) {
      registers[step->subject] =
          add_local(function_of(steps), LLVMArrayType2(LLVMInt8Type(), MOST_FETCHED_BYTES));
      LLVMSetAlignment(registers[step->subject], _Alignof(max_align_t));
    }
    arguments[count++] = registers[step->subject];
  }
  if (step->follows_barrier) build_call(builder_before(steps), "teff_gpu_barrier_", LLVMVoidType(), NULL, 0);
  build_call(builder_before(steps), names[step->kind], LLVMVoidType(), arguments, count);
}

void add_tiles(const variant *made) {
  const tile_plan *plan = made->order->tiles;
  const program *library = device_library(made->target);
  const char *const names[] = {"teff_tile_entry",      TILE_FUNCTION("offset"), TILE_FUNCTION("fetch"),
                               TILE_FUNCTION("put"),   TILE_FUNCTION("store"),  TILE_FUNCTION("run"),
                               TILE_FUNCTION("wall"),  TILE_FUNCTION("slot"),   TILE_FUNCTION("pointer"),
                               TILE_FUNCTION("source")};
  gather_functions(made->module, library, find_definition(library, names[0]), names, names, COUNT_OF(names));
  set_name(LLVMGetNamedFunction(made->module, names[0]), LOOPS_ENTRY);
  set_name(LLVMGetNamedFunction(made->module, names[1]), KEPT_OFFSET);
  for (uint32_t link = 0; link < made->order->fixed.link_count; link++) add_link(made, link);
  force_inlining_of_spans(made->module);

  LLVMReplaceAllUsesWith(LLVMGetNamedGlobal(made->module, TILE_SHAPE_NAME), CONSTANT(made, plan->shape));
  LLVMValueRef steps = calls_of(made->module, TILE_STEPS_NAME).item[0], registers[MOST_TILED_ARRAYS] = {0};
  for (int number = 0; number < plan->step_count; number++) add_step(made, number, registers, steps);
  LLVMInstructionEraseFromParent(steps);
}

static unsigned width_of(LLVMValueRef number) { return LLVMGetIntTypeWidth(LLVMTypeOf(number)); }

/* Gives the rest, and adds the constant terms to `*sum`. This holds in the low 32 bits, which are all that
 * count.
 */
static LLVMValueRef strip_constant_terms(LLVMValueRef number, uint32_t *sum) {
  if (is_constant_integer(number)) {
    *sum += (uint32_t)LLVMConstIntGetZExtValue(number);
    return int_constant(0);
  }
  const LLVMOpcode opcode = opcode_of(number);
  if ((opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMTrunc) &&
      width_of(LLVMGetOperand(number, 0)) >= 32)
    return strip_constant_terms(LLVMGetOperand(number, 0), sum);
  if (opcode != LLVMAdd || !is_constant_integer(LLVMGetOperand(number, 1)) || width_of(number) > 64)
    return number;
  *sum += (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(number, 1));
  return strip_constant_terms(LLVMGetOperand(number, 0), sum);
}

/* Each slot counts as a type of its own, so that the optimizer keeps a stencil's loads across its stores. */
static void tell_slot(LLVMValueRef address, int32_t slot) {
  LLVMContextRef context = LLVMGetGlobalContext();
  const char *name = format("slot %d", slot);
  LLVMMetadataRef zero = LLVMValueAsMetadata(word_constant(0)),
                  root = LLVMMDNodeInContext2(
                      context, (LLVMMetadataRef[]){LLVMMDStringInContext2(context, "tile", 4)}, 1),
                  type = LLVMMDNodeInContext2(
                      context,
                      (LLVMMetadataRef[]){LLVMMDStringInContext2(context, name, strlen(name)), root, zero},
                      3),
                  tag = LLVMMDNodeInContext2(context, (LLVMMetadataRef[]){type, type, zero}, 3);
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user)) tell_slot(user, slot);
    if (is_pointer(address) &&
        (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == address)))
      LLVMSetMetadata(user, metadata_kind("tbaa"), LLVMMetadataAsValue(context, tag));
  }
}

/* The loads that only they needed then go too. */
static void drop_stores(LLVMValueRef address) {
  value_list users = {0};
  EACH_USE(use, address) {
    if (!has_value(users, LLVMGetUser(use))) add_value(&users, LLVMGetUser(use));
  }
  for (size_t i = 0; i < users.count; i++) {
    if (LLVMIsAGetElementPtrInst(users.item[i]))
      drop_stores(users.item[i]);
    else if (LLVMIsAStoreInst(users.item[i]) && LLVMGetOperand(users.item[i], 1) == address)
      LLVMInstructionEraseFromParent(users.item[i]);
  }
}

static bool is_surely_outside(LLVMValueRef coordinate, LLVMValueRef constant, tile_bounds bounds) {
  if (!is_constant_integer(coordinate)) return false;
  const int64_t number = LLVMConstIntGetSExtValue(coordinate) + LLVMConstIntGetSExtValue(constant);
  return number < bounds.low || number > bounds.high;
}

static void stage_offset(const variant *made, LLVMValueRef marker, int64_t tag) {
  const tile_plan *plan = made->order->tiles;
  const tile_step *step = &plan->steps[tag / MOST_TILE_PATCHES];
  const tile_patch *patch = &plan->patches[tag % MOST_TILE_PATCHES];
  LLVMBuilderRef builder = builder_before(marker);
  LLVMValueRef at[TILE_AXES + 1], constants[TILE_AXES + 1];
  for (int axis = 0; axis <= COMPONENT_AXIS; axis++) {
    uint32_t sum = (uint32_t)patch->at[axis];
    at[axis] = int_constant(0);
    for (unsigned own = 0; own < rank_of_offset(marker); own++)
      if (patch->axis[own] == axis)
        at[axis] = LLVMBuildTruncOrBitCast(builder, strip_constant_terms(index_of_offset(marker, own), &sum),
                                           LLVMInt32Type(), "");
    /* A larger constant may cancel against the rest, whose own products could then overflow. */
    const bool stays_apart = axis < MARCHED_AXIS && sum + LARGEST_APART <= 2 * LARGEST_APART;
    constants[axis] = int_constant(stays_apart ? (int32_t)sum : 0);
    if (!stays_apart) at[axis] = LLVMBuildAdd(builder, at[axis], int_constant((int32_t)sum), "");
  }
  if (!step->is_piece) tell_slot(marker, plan->arrays[patch->array].slot);
  for (int axis = 0; step->is_piece && axis < TILE_AXES; axis++)
    if (is_surely_outside(at[axis], constants[axis], step->reach.along[axis])) drop_stores(marker);
  replace_instruction(marker, CALL(builder, KEPT_OFFSET, LLVMInt64Type(), CONSTANT(made, plan->shape),
                                   CONSTANT(made, *step), CONSTANT(made, plan->arrays[patch->array]), at[0],
                                   at[1], at[2], at[COMPONENT_AXIS], constants[0], constants[1]));
}

static bool are_traced(value_list markers) {
  bool all = true;
  for (size_t i = 0; i < markers.count; i++) all &= is_constant_integer(shift_of_offset(markers.item[i]));
  return all;
}

void stage_offsets(const variant *made) {
  /* An array among the values that is indexed at run time keeps all the arguments in memory. */
  if (!are_traced(offset_markers(made->module)))
    run_passes(made->module, made->machine, "function(gvn," COMBINE ")");
  const value_list markers = offset_markers(made->module);
  if (!are_traced(markers)) fail("a teff_at could not be traced to its view");
  for (size_t i = 0; i < markers.count; i++) {
    LLVMValueRef marker = markers.item[i];
    const int64_t shift = LLVMConstIntGetSExtValue(shift_of_offset(marker));
    if (shift < FIRST_TAG + TAGS)
      stage_offset(made, marker, shift - FIRST_TAG);
    else
      expand_offset(marker);
  }
  LLVMSetLinkage(LLVMGetNamedFunction(made->module, KEPT_OFFSET), LLVMInternalLinkage);
  unfold(made->module, made->machine);
}
