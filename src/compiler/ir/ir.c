#include "compiler/ir/ir.h"
#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

void add_value(value_list *list, LLVMValueRef value) { *APPEND(list->item, list->count) = value; }

bool has_value(value_list list, LLVMValueRef value) {
  for (size_t i = 0; i < list.count; i++)
    if (list.item[i] == value) return true;
  return false;
}

static void add_instructions(value_list *all, LLVMValueRef function) {
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i)) add_value(all, i);
}

value_list instructions_in(LLVMValueRef function) {
  value_list all = {0};
  add_instructions(&all, function);
  return all;
}

value_list instructions_of(LLVMModuleRef module) {
  value_list all = {0};
  EACH_FUNCTION(function, module) { add_instructions(&all, function); }
  return all;
}

value_list globals_of(LLVMModuleRef module) {
  value_list all = {0};
  EACH_FUNCTION(function, module) { add_value(&all, function); }
  for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g)) add_value(&all, g);
  for (LLVMValueRef g = LLVMGetFirstGlobalAlias(module); g; g = LLVMGetNextGlobalAlias(g)) add_value(&all, g);
  return all;
}

const char *name_of(LLVMValueRef value) {
  size_t length;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

void set_name(LLVMValueRef value, const char *name) { LLVMSetValueName2(value, name, strlen(name)); }

bool is_local(LLVMValueRef global) {
  return LLVMGetLinkage(global) == LLVMInternalLinkage || LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

LLVMValueRef function_of(LLVMValueRef instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

const char *callee_name(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction)) return "";
  LLVMValueRef callee = LLVMGetCalledValue(instruction);
  return LLVMIsAFunction(callee) ? name_of(callee) : "";
}

bool is_constant_integer(LLVMValueRef value) { return LLVMIsAConstantInt(value) != NULL; }

uint64_t size_of(LLVMModuleRef module, LLVMTypeRef type) {
  return LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type);
}

LLVMValueRef word_constant(uint64_t value) { return LLVMConstInt(LLVMInt64Type(), value, false); }

const char *string_of(LLVMValueRef value) {
  if (!LLVMIsAGlobalVariable(value) || !LLVMIsGlobalConstant(value) || LLVMIsDeclaration(value)) return NULL;
  LLVMValueRef contents = LLVMGetInitializer(value);
  if (!LLVMIsAConstantDataArray(contents) || !LLVMIsConstantString(contents)) return NULL;
  size_t length;
  const char *text = LLVMGetAsString(contents, &length);
  return format("%.*s", (int)length, text);
}

LLVMOpcode opcode_of(LLVMValueRef value) {
  if (LLVMIsAInstruction(value)) return LLVMGetInstructionOpcode(value);
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMUnreachable;
}

int64_t constant_step(LLVMModuleRef module, LLVMValueRef address, bool stops, bool *exact) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
  int64_t step = 0;
  for (unsigned i = 1; (*exact || !stops) && i <= LLVMGetNumIndices(address); i++) {
    const bool is_constant = is_constant_integer(LLVMGetOperand(address, i));
    const int64_t index = is_constant ? LLVMConstIntGetSExtValue(LLVMGetOperand(address, i)) : 0;
    *exact &= is_constant;
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      step += (int64_t)LLVMOffsetOfElement(LLVMGetModuleDataLayout(module), type, (unsigned)index);
      type = LLVMStructGetTypeAtIndex(type, (unsigned)index);
    } else {
      if (i > 1) type = LLVMGetElementType(type);
      step += index * (int64_t)size_of(module, type);
    }
  }
  return step;
}

LLVMValueRef base_of(LLVMModuleRef module, LLVMValueRef address, int64_t *offset) {
  for (; opcode_of(address) == LLVMGetElementPtr; address = LLVMGetOperand(address, 0)) {
    bool exact = true;
    const int64_t step = constant_step(module, address, true, &exact);
    *offset = exact ? *offset + step : step;
  }
  return address;
}

LLVMValueRef strip_constant_offsets(LLVMModuleRef module, LLVMValueRef address, int64_t *offset) {
  for (; opcode_of(address) == LLVMGetElementPtr; address = LLVMGetOperand(address, 0)) {
    bool exact = true;
    const int64_t step = constant_step(module, address, true, &exact);
    if (!exact) break;
    *offset += step;
  }
  return address;
}

LLVMValueRef add_constant_bytes(LLVMModuleRef module, const void *bytes, unsigned size, unsigned alignment) {
  LLVMValueRef text = LLVMConstString(bytes, size, true),
               defined = LLVMAddGlobal(module, LLVMTypeOf(text), "");
  LLVMSetInitializer(defined, text);
  LLVMSetGlobalConstant(defined, true);
  LLVMSetAlignment(defined, alignment);
  return defined;
}

int64_t offset_in_first_element(LLVMModuleRef module, LLVMValueRef address) {
  int64_t offset = 0;
  for (; opcode_of(address) == LLVMGetElementPtr; address = LLVMGetOperand(address, 0))
    offset += constant_step(module, address, false, &(bool){true});
  return offset;
}

unsigned attribute_kind(const char *name) { return LLVMGetEnumAttributeKindForName(name, strlen(name)); }

unsigned metadata_kind(const char *name) { return LLVMGetMDKindID(name, (unsigned)strlen(name)); }

uint64_t argument_alignment(LLVMValueRef call, unsigned index) {
  LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind("align"));
  return attribute ? LLVMGetEnumAttributeValue(attribute) : 1;
}

void add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name, uint64_t value) {
  LLVMAttributeRef attribute = LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind(name), value);
  if (LLVMIsACallInst(function))
    LLVMAddCallSiteAttribute(function, index, attribute);
  else
    LLVMAddAttributeAtIndex(function, index, attribute);
}

void remove_attribute(LLVMValueRef function, const char *name) {
  if (attribute_kind(name))
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute_kind(name));
  else
    LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, (unsigned)strlen(name));
}

LLVMBuilderRef builder_before(LLVMValueRef instruction) {
  static LLVMBuilderRef builder;
  if (!builder) builder = LLVMCreateBuilder();
  LLVMPositionBuilderBefore(builder, instruction);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
  return builder;
}

LLVMValueRef add_local(LLVMValueRef function, LLVMTypeRef type) {
  return LLVMBuildAlloca(builder_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function))), type, "");
}

LLVMTypeRef function_type(LLVMTypeRef result, const LLVMValueRef *arguments, unsigned count) {
  LLVMTypeRef *types = NULL;
  for (size_t i = 0; i < count;) {
    LLVMTypeRef type = LLVMTypeOf(arguments[i]);
    *APPEND(types, i) = type;
  }
  return LLVMFunctionType(result, types, count, false);
}

LLVMValueRef build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                        unsigned count) {
  LLVMTypeRef type = function_type(result, arguments, count);
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  /* A user's static function may have the library's name. */
  if (function && is_local(function)) set_name(function, format("%s.static", name));
  if (!function || is_local(function)) function = LLVMAddFunction(module, name, type);
  return LLVMBuildCall2(builder, type, function, arguments, count, "");
}

void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement) {
  if (LLVMGetFirstUse(instruction)) LLVMReplaceAllUsesWith(instruction, replacement);
  LLVMInstructionEraseFromParent(instruction);
}

void address_operands(LLVMValueRef instruction, unsigned *begin, unsigned *end) {
  *begin = *end = 0;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMGetElementPtr:
  case LLVMBitCast:
  case LLVMAddrSpaceCast:
  case LLVMFreeze: *end = 1; break;
  case LLVMSelect: *begin = 1, *end = 3; break;
  case LLVMPHI: *end = LLVMCountIncoming(instruction); break;
  default: break;
  }
}

/* A value met again is part of a loop, and adds no new origin. */
static bool trace_origins(LLVMValueRef address, bool (*is_origin)(LLVMValueRef value), value_list *seen) {
  if (has_value(*seen, address) || is_origin(address)) return true;
  if (!LLVMIsAInstruction(address)) return false;
  add_value(seen, address);
  unsigned begin, end;
  address_operands(address, &begin, &end);
  for (unsigned i = begin; i < end; i++)
    if (!trace_origins(LLVMGetOperand(address, i), is_origin, seen)) return false;
  return begin < end;
}

bool always_comes_from(LLVMValueRef address, bool (*is_origin)(LLVMValueRef value)) {
  return trace_origins(address, is_origin, &(value_list){0});
}

value_list calls_of(LLVMModuleRef module, const char *name) {
  value_list calls = {0};
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  for (LLVMUseRef use = function ? LLVMGetFirstUse(function) : NULL; use; use = LLVMGetNextUse(use))
    add_value(&calls, LLVMGetUser(use));
  return calls;
}

void replace_calls(LLVMModuleRef module, const char *name, LLVMValueRef replacement) {
  const value_list calls = calls_of(module, name);
  for (size_t i = 0; i < calls.count; i++) replace_instruction(calls.item[i], replacement);
}

byte_range bitcode_of(LLVMModuleRef module) {
  LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
  return (byte_range){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}
