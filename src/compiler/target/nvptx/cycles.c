/* Const tables that point to themselves or to each other. A PTX initializer can name only a variable that has
 * been declared, and LLVM writes no forward declarations. So such tables become parts of one variable, which
 * gets its declaration from here. */
#include "compiler/target/nvptx/nvptx.h"
#include <llvm-c/Target.h>

#define MERGED_NAME "teff_private_tables"

static bool points_to_any(LLVMValueRef constant, value_list variables) {
  if (LLVMIsAGlobalValue(constant)) return has_value(variables, constant);
  for (int i = 0; i < LLVMGetNumOperands(constant); i++)
    if (points_to_any(LLVMGetOperand(constant, (unsigned)i), variables)) return true;
  return false;
}

/* The variables that a topological sort leaves over: those on a cycle, and those that lead to one. */
static value_list unsortable_variables(LLVMModuleRef module) {
  value_list left = {0};
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
    if (!LLVMIsDeclaration(global)) add_value(&left, global);
  for (;;) {
    value_list kept = {0};
    for (size_t i = 0; i < left.count; i++)
      if (points_to_any(LLVMGetInitializer(left.item[i]), left)) add_value(&kept, left.item[i]);
    if (kept.count == left.count) return left;
    left = kept;
  }
}

static bool has_misaligned_address(LLVMTargetDataRef layout, LLVMValueRef constant, uint64_t offset) {
  if (LLVMIsAGlobalValue(constant) || LLVMIsAConstantExpr(constant)) return offset % sizeof(void *);
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(constant); i++) {
    LLVMValueRef part = LLVMGetOperand(constant, i);
    const uint64_t start = LLVMIsAConstantStruct(constant)
                               ? LLVMOffsetOfElement(layout, LLVMTypeOf(constant), i)
                               : i * LLVMABISizeOfType(layout, LLVMTypeOf(part));
    if (has_misaligned_address(layout, part, offset + start)) return true;
  }
  return false;
}

/* LLVM refuses a variable that refers to itself. So all references go to a declaration that has the same name
 * in the output, which the prefix \1 asks for. Its section keeps LLVM from printing it, as an array of the
 * wrong type. */
static LLVMValueRef add_stand_in(LLVMModuleRef module, unsigned alignment) {
  LLVMValueRef stand_in = LLVMAddGlobal(module, LLVMArrayType2(LLVMInt8Type(), 0), "\1" MERGED_NAME);
  LLVMSetSection(stand_in, "llvm.metadata");
  LLVMSetGlobalConstant(stand_in, true);
  LLVMSetAlignment(stand_in, alignment);
  return stand_in;
}

/* An address inside the table is redirected by itself, since PTX takes only one offset after a name. */
static void redirect(LLVMModuleRef module, LLVMValueRef address, LLVMValueRef stand_in,
                     uint64_t table_start) {
  value_list inner = {0};
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAConstantExpr(user) && opcode_of(user) == LLVMGetElementPtr) add_value(&inner, user);
  }
  for (size_t i = 0; i < inner.count; i++) redirect(module, inner.item[i], stand_in, table_start);
  LLVMValueRef offset = word_constant(table_start + (uint64_t)offset_in_first_element(module, address));
  LLVMReplaceAllUsesWith(address, LLVMConstGEP2(LLVMInt8Type(), stand_in, &offset, 1));
}

/* The type must be the definition's, which LLVM writes in words unless an address straddles two. */
static void declare_forward(LLVMModuleRef module, LLVMValueRef merged) {
  const bool in_bytes =
      has_misaligned_address(LLVMGetModuleDataLayout(module), LLVMGetInitializer(merged), 0);
  const byte_range declaration = bytes_of(format(".extern .global .align %u .u%d " MERGED_NAME "[];",
                                                 LLVMGetAlignment(merged), in_bytes ? 8 : 64));
  LLVMAppendModuleInlineAsm(module, declaration.data, declaration.size);
}

void merge_circular_tables(LLVMModuleRef module) {
  const value_list tables = unsortable_variables(module);
  if (!tables.count) return;
  unsigned alignment = sizeof(void *);
  for (size_t i = 0; i < tables.count; i++) {
    const unsigned own = LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(module), tables.item[i]);
    if (own > alignment) alignment = own;
  }

  LLVMValueRef stand_in = add_stand_in(module, alignment);
  value_list paddings = {0}, parts = {0};
  for (uint64_t i = 0, offset = 0; i < tables.count; i++) {
    redirect(module, tables.item[i], stand_in, offset);
    const uint64_t size = size_of(module, LLVMGlobalGetValueType(tables.item[i])),
                   padding = -size % alignment;
    add_value(&paddings, LLVMConstNull(LLVMArrayType2(LLVMInt8Type(), padding)));
    offset += size + padding;
  }
  /* The initializers are read only now, since each replacement makes new ones. */
  for (size_t i = 0; i < tables.count; i++) {
    add_value(&parts, LLVMGetInitializer(tables.item[i]));
    add_value(&parts, paddings.item[i]);
    LLVMDeleteGlobal(tables.item[i]);
  }
  LLVMValueRef contents = LLVMConstStruct(parts.item, (unsigned)parts.count, true);
  LLVMValueRef merged = LLVMAddGlobal(module, LLVMTypeOf(contents), MERGED_NAME);
  LLVMSetInitializer(merged, contents);
  LLVMSetGlobalConstant(merged, true);
  LLVMSetAlignment(merged, alignment);
  declare_forward(module, merged);
}
