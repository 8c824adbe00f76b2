/* What the parts of the vectorizer share while they write the function that runs a group of lanes. */
#ifndef COMPILER_VECTORIZE_EMITTER_H
#define COMPILER_VECTORIZE_EMITTER_H

#include "compiler/vectorize/shapes.h"
#include "compiler/vectorize/vectorize.h"

/* What stands for one of the iteration's values. A linear one has the first lane's, and a guess also says
 * whether it holds. All but a varying one get their vector where it is used. */
enum { FIRST_LANE, HOLDS, VECTOR, FORMS };
typedef struct {
  LLVMValueRef form[FORMS];
  LLVMBasicBlockRef vector_place; /* the only block in which the vector may be used, or NULL for any */
  LLVMValueRef variables[FORMS];  /* of a phi, which the edges into its block assign */
} stand_in;

typedef struct {
  iteration *body;
  const vector_unit *unit;
  unsigned width;
  LLVMValueRef function;
  LLVMBuilderRef builder;
  LLVMValueRef mask; /* the lanes that run the current block */
  value_table stand_ins, block_variables;
} emitter;

/* values.c */
stand_in *stand_in_for(emitter *out, LLVMValueRef value);
LLVMTypeRef lanes_of(const emitter *out, LLVMTypeRef type);
LLVMValueRef first_lane_of(emitter *out, LLVMValueRef value);
LLVMValueRef guess_holds(emitter *out, LLVMValueRef value);
LLVMValueRef vector_of(emitter *out, LLVMValueRef value);
LLVMValueRef splat(const emitter *out, LLVMValueRef scalar);
LLVMValueRef multiples_of(const emitter *out, LLVMTypeRef type, int64_t stride);

/* Gives the lanes that do not run a 1, with which no operation traps. */
LLVMValueRef made_harmless(const emitter *out, LLVMValueRef vector);

/* Lane k of the result is lane picks[k] of `first` followed by `second`, which may be NULL. */
LLVMValueRef shuffled(const emitter *out, LLVMValueRef first, LLVMValueRef second, const unsigned *picks,
                      unsigned count);

/* The instruction's operation on other operands, with no promise about overflow. */
LLVMValueRef rebuilt(const emitter *out, LLVMValueRef instruction, LLVMValueRef *operands);
LLVMValueRef copy_instruction(const emitter *out, LLVMValueRef instruction, const LLVMValueRef *operands);
unsigned operand_count(LLVMValueRef instruction);
LLVMValueRef *first_lanes_of_operands(emitter *out, LLVMValueRef instruction);
void emit_instruction(emitter *out, LLVMValueRef instruction);

/* Such as "v8f64", for the name of an intrinsic. */
const char *type_suffix(LLVMTypeRef type);

/* linear.c */
void emit_linear(emitter *out, LLVMValueRef instruction);

/* memory.c */
LLVMValueRef emit_access(emitter *out, LLVMValueRef access);

/* The distance between the lanes' elements if one masked access can reach them all, or else 0. */
int64_t short_step(iteration *body, LLVMValueRef access);
LLVMValueRef address_in(LLVMValueRef access);
LLVMTypeRef type_in(LLVMValueRef access);

/* calls.c */
LLVMValueRef emit_call(emitter *out, LLVMValueRef call);

/* control.c */
LLVMBasicBlockRef new_block(const emitter *out);
LLVMValueRef new_variable(const emitter *out, LLVMTypeRef type);
LLVMValueRef load_variable(const emitter *out, LLVMValueRef variable);
void continue_at(const emitter *out, LLVMBasicBlockRef next);
LLVMValueRef expecting(const emitter *out, LLVMValueRef condition, bool likely);
LLVMValueRef mask_bits(const emitter *out, LLVMValueRef mask);
void emit_function(emitter *out);

/* locals.c: gives each lane its own local variables, or gives false. The second takes an address. */
bool separate_locals(iteration *body);
bool is_lanes_own(const iteration *body, LLVMValueRef address);

/* costs.c: about how many times faster the lanes are than one iteration after another. */
double estimate_gain(iteration *body, const vector_unit *unit);

#endif
