#include "compiler/device/variant.h"
#include "compiler/lower/passes.h"
#include "compiler/reach/analysis.h"
#include <stdlib.h>
#include <string.h>

static uint32_t add_text(byte_range *texts, const char *text) {
  const uint32_t offset = (uint32_t)texts->size;
  *texts = concatenated((const byte_range[]){*texts, {text, strlen(text) + 1}}, 2);
  return offset;
}

static teff_target_ describe_target(const reach_analysis *state, const memory *goal, byte_range *texts) {
  teff_target_ described = {.name = add_text(texts, goal->name), .fixed = goal->slot, .flags = goal->flags};
  if (!goal->variable) return described;
  LLVMTypeRef type = LLVMGlobalGetValueType(goal->variable);
  described.symbol = add_text(texts, variable_symbol(goal->variable));
  described.size = LLVMTypeIsSized(type) ? size_of(state->module, type) : 0;
  return described;
}

static byte_range describe(const reach_analysis *state) {
  teff_target_ *listed = NULL;
  teff_path_ *paths = NULL;
  size_t target_count = 0, path_count = 0;
  byte_range texts = {"", 1};
  for (size_t i = 0; i < state->target_count; i++)
    if (state->targets[i]->is_needed)
      *APPEND(listed, target_count) = describe_target(state, state->targets[i], &texts);
  for (const pointer_path *path = state->paths; path < state->paths + state->path_count; path++)
    if (path->to->is_needed)
      *APPEND(paths, path_count) = (teff_path_){path->from->number, path->to->number, path->at.first,
                                                path->at.length, path->at.stride};
  const reach_header header = {(uint32_t)target_count, (uint32_t)path_count, state->translation_offset,
                               (uint32_t)(state->translation_offset + sizeof(teff_translation_) +
                                          state->slot_count * sizeof(teff_fixed_pointer_))};
  /* What follows the facts stays aligned. */
  return concatenated(
      (const byte_range[]){{(const char *)&header, sizeof header},
                           {(const char *)listed, target_count * sizeof *listed},
                           {paths ? (const char *)paths : "", path_count * sizeof *paths},
                           texts,
                           {(const char[sizeof(uint64_t)]){0}, -texts.size % sizeof(uint64_t)}},
      5);
}

byte_range translate_addresses(LLVMModuleRef module, LLVMTargetMachineRef machine, const kernel *source) {
  reach_analysis state = {.module = module,
                          .source = source,
                          .step = LLVMGetNamedFunction(module, PART_PREFIX "step"),
                          .translation_offset = (uint32_t)source->block_size};
  hand_table_to_helpers(&state);
  anchor_variables(module);
  state.instructions = instructions_of(module);
  find_places(&state);
  if (!settle_targets(&state)) return (byte_range){0};
  if (!state.refusals.count) rewrite_accesses(&state);
  if (state.refusals.count) {
    report_refusals(source, state.refusals);
    exit(EXIT_FAILURE);
  }
  const byte_range facts = describe(&state);
  /* While a search is one call, it is easy to share and to move out of loops. */
  declare_markers(module);
  run_passes(module, machine, "function(adce,gvn,loop-mssa(licm),adce),globaldce");
  return facts;
}
