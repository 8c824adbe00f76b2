/* Puts kernels' iterations into the device's loops. A plain launch is a chain of one link. */
#include "compiler/compose/variant.h"
#include "compiler/device/variant.h"
#include "compiler/link/gather.h"
#include "compiler/lower/passes.h"
#include <llvm-c/Linker.h>

enum { MOST_PARAMETERS = 4 };

static const char *const part_names[TEFF_GPU_PARTS_] = {PART_NAMES};

const char *name_in_link(uint32_t link, int part) {
  return format(LINK_PREFIX "%u.%s", link, part_names[part]);
}

static LLVMValueRef word32(uint32_t value) { return LLVMConstInt(LLVMInt32Type(), value, false); }

static void tell_cells(LLVMModuleRef module, const request_link *link) {
  const value_list calls = calls_of(module, CELL_MARKER);
  for (size_t i = 0; i < calls.count; i++) {
    LLVMBuilderRef builder = builder_before(calls.item[i]);
    LLVMValueRef place = LLVMGetOperand(calls.item[i], 0), use = word32(0);
    for (uint32_t k = 0; k < link->cell_count; k++)
      use =
          LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, place, word32(link->cells[k].place), ""),
                          word32(link->cells[k].use), use, "");
    replace_instruction(calls.item[i], use);
  }
}

/* Two links may see one element as different types, as the library's copy and a user's kernel do. */
static void forget_types_of_accesses(LLVMModuleRef module) {
  const value_list all = instructions_of(module);
  for (size_t i = 0; i < all.count; i++) {
    LLVMSetMetadata(all.item[i], metadata_kind("tbaa"), NULL);
    LLVMSetMetadata(all.item[i], metadata_kind("tbaa.struct"), NULL);
  }
}

void add_link(const variant *made, uint32_t number) {
  const request_link *link = &made->order->links[number];
  const unit source = {.source = made->order->fixed.name,
                       .bitcode = {made->order->bitcode[number], link->bitcode_size}};
  LLVMModuleRef module = read_whole_unit(&source);
  for (int part = 0; part < TEFF_GPU_PARTS_; part++) {
    LLVMValueRef function = LLVMGetNamedFunction(module, format(PART_PREFIX "%s", part_names[part]));
    set_name(function, name_in_link(number, part));
    add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
  }
  tell_cells(module, link);
  if (!made->order->tiles) expand_offsets(module);
  if (made->order->fixed.link_count > 1 || made->order->tiles) forget_types_of_accesses(module);
  link_module(made->module, module, &source);
}

static void call_link(const variant *made, LLVMValueRef call, uint32_t number, int part) {
  LLVMBuilderRef builder = builder_before(call);
  LLVMValueRef arguments[MOST_PARAMETERS] = {0};
  const unsigned count = LLVMGetNumArgOperands(call);
  for (unsigned i = 0; i < count; i++) arguments[i] = LLVMGetOperand(call, i);
  LLVMValueRef offset = word_constant(made->order->links[number].arguments_offset);
  if (part != TEFF_GPU_JOIN_)
    arguments[0] = LLVMBuildInBoundsGEP2(builder, LLVMInt8Type(), arguments[0], &offset, 1, "");
  build_call(builder, name_in_link(number, part), LLVMVoidType(), arguments, count);
}

void add_links(const variant *made) {
  const uint32_t count = made->order->fixed.link_count;
  for (uint32_t number = 0; number < count; number++) add_link(made, number);
  for (int part = 0; part < TEFF_GPU_PARTS_; part++) {
    const value_list calls = calls_of(made->module, format(PART_PREFIX "%s", part_names[part]));
    for (size_t i = 0; i < calls.count; i++) {
      for (uint32_t number = part == TEFF_GPU_STEP_ ? 0 : count - 1; number < count; number++)
        call_link(made, calls.item[i], number, part);
      LLVMInstructionEraseFromParent(calls.item[i]);
    }
  }
}
