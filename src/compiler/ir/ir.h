/* Conveniences over LLVM's C API. What they make lives in the global context. */
#ifndef COMPILER_IR_IR_H
#define COMPILER_IR_IR_H

#include "compiler/common/support.h"
#include "compiler/ir/optimizer.h"

#define EACH_FUNCTION(f, module) \
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
#define EACH_USE(use, value) for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

typedef struct {
  LLVMValueRef *item;
  size_t count;
} value_list;

void add_value(value_list *list, LLVMValueRef value);
bool has_value(value_list list, LLVMValueRef value);

/* Snapshots, which stay valid while the module is edited. Globals are functions, variables and aliases. */
value_list instructions_in(LLVMValueRef function);
value_list instructions_of(LLVMModuleRef module);
value_list globals_of(LLVMModuleRef module);

const char *name_of(LLVMValueRef value);
void set_name(LLVMValueRef value, const char *name);
bool is_local(LLVMValueRef global);
LLVMValueRef function_of(LLVMValueRef instruction);

/* The name of the function that an instruction calls directly, or "". */
const char *callee_name(LLVMValueRef instruction);

bool is_constant_integer(LLVMValueRef value);
static inline bool is_pointer(LLVMValueRef value) {
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}
uint64_t size_of(LLVMModuleRef module, LLVMTypeRef type);
LLVMValueRef word_constant(uint64_t value);

/* Of an instruction or a constant expression. Anything else gives LLVMUnreachable. */
LLVMOpcode opcode_of(LLVMValueRef value);

/* The bytes that a getelementptr adds through its constant indices, up to the first variable one if `stops`.
 * A variable index clears `*exact`. */
int64_t constant_step(LLVMModuleRef module, LLVMValueRef address, bool stops, bool *exact);

/* Strips address arithmetic as long as it is constant, adding it to `offset`. */
LLVMValueRef strip_constant_offsets(LLVMModuleRef module, LLVMValueRef address, int64_t *offset);

/* Strips address arithmetic, adding it to `offset`. A variable index stands for the start of its array. */
LLVMValueRef base_of(LLVMModuleRef module, LLVMValueRef address, int64_t *offset);

/* What the same arithmetic adds if every variable index is zero. */
int64_t offset_in_first_element(LLVMModuleRef module, LLVMValueRef address);

/* The range of operands from which an instruction makes its address. It is empty for most. */
void address_operands(LLVMValueRef instruction, unsigned *begin, unsigned *end);

/* Whether an address is made only from values that pass the test. */
bool always_comes_from(LLVMValueRef address, bool (*is_origin)(LLVMValueRef value));

/* The alignment that a call promises for a pointer argument. */
uint64_t argument_alignment(LLVMValueRef call, unsigned index);

/* A constant global variable that holds a copy of the bytes. */
LLVMValueRef add_constant_bytes(LLVMModuleRef module, const void *bytes, unsigned size, unsigned alignment);

/* The text of a string literal, or NULL if the value is something else. */
const char *string_of(LLVMValueRef value);

/* Takes a function or a call. */
void add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name, uint64_t value);
void remove_attribute(LLVMValueRef function, const char *name);
unsigned attribute_kind(const char *name);

unsigned metadata_kind(const char *name);

/* A builder that inserts before the instruction, with its source position. There is only one. */
LLVMBuilderRef builder_before(LLVMValueRef instruction);
/* A local variable of the function. This moves the builder. */
LLVMValueRef add_local(LLVMValueRef function, LLVMTypeRef type);

LLVMTypeRef function_type(LLVMTypeRef result, const LLVMValueRef *arguments, unsigned count);
LLVMValueRef build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                        unsigned count);
void replace_instruction(LLVMValueRef instruction, LLVMValueRef replacement);

/* The module need not have the function. */
value_list calls_of(LLVMModuleRef module, const char *name);
void replace_calls(LLVMModuleRef module, const char *name, LLVMValueRef replacement);

byte_range bitcode_of(LLVMModuleRef module);

#endif
