/* What the steps of translate_addresses share. */
#ifndef COMPILER_REACH_ANALYSIS_H
#define COMPILER_REACH_ANALYSIS_H

#include "compiler/analysis/refusal.h"
#include "compiler/ir/value_table.h"
#include "compiler/reach/places.h"
#include "compiler/reach/reach.h"

typedef struct {
  memory *from, *to;
  offsets at;
} pointer_path;

typedef struct {
  LLVMModuleRef module;
  const kernel *source;
  LLVMValueRef step;
  value_list instructions;
  value_list with_table; /* the other functions that are handed the translation, as their last argument */

  value_table facts;
  memory shared[IN_UNKNOWN + 1]; /* for the kinds of which there is one */
  memory **targets;
  size_t target_count;
  pointer_path *paths;
  size_t path_count;
  bool has_grown, lists_paths;

  uint32_t translation_offset, slot_count;
  refusal_list refusals;
} reach_analysis;

/* variables.c: gives each function one instruction for each variable of the host's that it names, and has it
 * use that. The second gives the variable of such an instruction, or NULL. */
void anchor_variables(LLVMModuleRef module);
LLVMValueRef anchored_variable(LLVMValueRef value);

/* The name in the program's table of symbols, which has a colon if it is static. */
const char *variable_symbol(LLVMValueRef variable);

/* names.c: NULL if the load has no name. */
const char *pointer_name(LLVMValueRef load);

/* helpers.c: fills in `with_table`. */
void hand_table_to_helpers(reach_analysis *state);

/* points_to.c */
void find_places(reach_analysis *state);
place_set places_of(reach_analysis *state, LLVMValueRef value);
bool can_hold_pointer(LLVMTypeRef type);

/* The target, if the value loads a pointer that is the same for all iterations or is a variable's address. */
memory *fixed_target_of(reach_analysis *state, LLVMValueRef value);

/* accesses.c: what an instruction does through an operand, as the flags of a teff_target_. */
unsigned access_through(reach_analysis *state, LLVMValueRef instruction, unsigned operand);

/* Sets the targets' flags, numbers and slots, and adds refusals. Gives the number of those that are needed.
 */
uint32_t settle_targets(reach_analysis *state);

/* rewrite.c */
void rewrite_accesses(reach_analysis *state);

#endif
