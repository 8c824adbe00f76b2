/* Words a refusal, using the line numbers that the device pass always records. */
#include "compiler/analysis/refusal.h"
#include "compiler/lower/passes.h"
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>
#include <teff/detail/abi/kernel.h>

/* The operands of LLVM's nodes for blocks and functions, for which its C API has no getters. */
enum { PARENT_SCOPE = 1, FUNCTION_NAME = 2, MOST_SCOPE_OPERANDS = 32 };

typedef struct {
  const char *function, *file;
  unsigned line;
} frame;

typedef struct {
  frame *frames; /* innermost first */
  size_t count;
} call_chain;

static LLVMValueRef scope_operand(LLVMMetadataRef scope, unsigned index) {
  LLVMValueRef operands[MOST_SCOPE_OPERANDS];
  LLVMGetMDNodeOperands(LLVMMetadataAsValue(LLVMGetGlobalContext(), scope), operands);
  return operands[index];
}

static frame frame_at(LLVMMetadataRef location) {
  LLVMMetadataRef scope = LLVMDILocationGetScope(location);
  unsigned length;
  const char *file = LLVMDIFileGetFilename(LLVMDIScopeGetFile(scope), &length);
  frame found = {"", format("%.*s", (int)length, file), LLVMDILocationGetLine(location)};
  while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
    scope = LLVMValueAsMetadata(scope_operand(scope, PARENT_SCOPE));
  if (scope_operand(scope, FUNCTION_NAME)) {
    const char *name = LLVMGetMDString(scope_operand(scope, FUNCTION_NAME), &length);
    found.function = format("%.*s", (int)length, name);
  }
  if (!found.line) found.line = LLVMDISubprogramGetLine(scope);
  return found;
}

value_list instructions_using(LLVMValueRef global) {
  value_list queue = {0}, placed = {0}, unplaced = {0};
  add_value(&queue, global);
  for (size_t i = 0; i < queue.count; i++) {
    value_list users = {0};
    EACH_USE(use, queue.item[i]) { add_value(&users, LLVMGetUser(use)); }
    /* Uses are listed newest first, so the last is most often the first in the source. */
    while (users.count) {
      LLVMValueRef user = users.item[--users.count];
      if (LLVMIsAInstruction(user))
        add_value(LLVMInstructionGetDebugLoc(user) ? &placed : &unplaced, user);
      else if (!LLVMIsAFunction(user) && !has_value(queue, user))
        add_value(&queue, user);
    }
  }
  for (size_t i = 0; i < unplaced.count; i++) add_value(&placed, unplaced.item[i]);
  return placed;
}

static LLVMValueRef caller_of(LLVMValueRef function, value_list excluded_functions) {
  const value_list users = instructions_using(function);
  for (size_t i = 0; i < users.count; i++)
    if (!has_value(excluded_functions, function_of(users.item[i]))) return users.item[i];
  return NULL;
}

/* What the compiler has made up or moved may have no position of its own. */
static LLVMMetadataRef position_near(LLVMValueRef instruction) {
  for (LLVMValueRef later = instruction; later; later = LLVMGetNextInstruction(later))
    if (LLVMInstructionGetDebugLoc(later)) return LLVMInstructionGetDebugLoc(later);
  EACH_USE(use, LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction))) {
    LLVMValueRef branch = LLVMGetUser(use);
    if (LLVMIsAInstruction(branch) && LLVMInstructionGetDebugLoc(branch))
      return LLVMInstructionGetDebugLoc(branch);
  }
  return NULL;
}

static call_chain chain_to(LLVMValueRef instruction) {
  call_chain chain = {0};
  value_list passed = {0};
  for (; instruction; instruction = caller_of(function_of(instruction), passed)) {
    add_value(&passed, function_of(instruction));
    for (LLVMMetadataRef at = position_near(instruction); at; at = LLVMDILocationGetInlinedAt(at))
      *APPEND(chain.frames, chain.count) = frame_at(at);
  }
  return chain;
}

/* Drops the frames of Teff's headers and loops. The kernel's body is the innermost function that its macro
 * made. */
static call_chain users_part(call_chain chain, const kernel *source) {
  call_chain kept = {0};
  for (size_t i = 0; i < chain.count; i++) {
    frame next = chain.frames[i];
    if (strstr(next.file, "include/teff") || starts_with(next.file, TEFF_LIBRARY_FOLDER)) continue;
    bool is_body = starts_with(next.function, "teff_") && strstr(next.function, source->name);
    if (is_body)
      next.function = source->traits & TEFF_IN_PLACE_ ? "the loop" : format("kernel %s", source->name);
    *APPEND(kept.frames, kept.count) = next;
    if (is_body) break;
  }
  return kept;
}

void add_refusal(refusal_list *list, refusal found) {
  if (!found.kind) found.kind = found.deed;
  if (found.deed) *APPEND(list->item, list->count) = found;
}

static frame place_of(call_chain chain, const kernel *source) {
  return chain.count ? chain.frames[0] : (frame){"", source->file, (unsigned)source->line};
}

/* The cures speak of kernels and roles. These are the words for a loop in place. */
static const char *cure_for_loop(const char *cure) {
  static const char *const words[][2] = {
      {"make this a TEFF_HOST_KERNEL", "leave the loop on the host"},
      {"the kernel or in a TEFF_HOST_KERNEL", "the loop"},
      {", or in a TEFF_TEAM_KERNEL use a scratch(T, rank, name) role", ""},
      {", a view made before the launch, or in a TEFF_TEAM_KERNEL a scratch(T, rank, name) role",
       ", or a block that is allocated before the loop"},
      {"a reduce or scatter role", "a reduction"},
      {"a reduce role", "a reduction"},
      {"teff_atomic_add and its relatives;", "'omp atomic';"},
      {"in a value or a view", "in a variable"},
      {"the kernel", "the loop"},
      {"the launch", "the loop"}};
  for (size_t i = 0; i < COUNT_OF(words); i++)
    for (const char *at; (at = strstr(cure, words[i][0]));)
      cure = format("%.*s%s%s", (int)(at - cure), cure, words[i][1], at + strlen(words[i][0]));
  return cure;
}

/* Reports the deed of `first`, which the refusals up to `end` may share. */
static void report_deed(const kernel *source, const refusal *first, const refusal *end) {
  const call_chain chain = users_part(chain_to(first->instruction), source);
  const frame place = place_of(chain, source);
  if (source->traits & TEFF_OPTIONAL_) {
    fprintf(stderr, "%s:%u: note: this loop stays on the host, since it %s (%s:%u)\n  cure: %s\n",
            source->file, (unsigned)source->line, first->deed, place.file, place.line,
            cure_for_loop(first->cure));
    return;
  }
  const bool is_loop = source->traits & TEFF_IN_PLACE_;
  fprintf(stderr, "%s:%u: error: %s %s\n", place.file, place.line,
          is_loop ? format("the loop at line %u", (unsigned)source->line)
                  : format("kernel '%s'", source->name),
          first->deed);
  /* The optimizer forgets the names of local variables, but the line itself shows them. */
  quote_line(place.file, place.line);
  for (size_t i = 0; i < chain.count; i++)
    fprintf(stderr, "  %s %s (%s:%u)\n", i ? "called from" : "in", chain.frames[i].function,
            chain.frames[i].file, chain.frames[i].line);
  word_list places = {0};
  for (const refusal *next = first; next < end; next++) {
    if (!equal(next->deed, first->deed)) continue;
    const frame other = place_of(users_part(chain_to(next->instruction), source), source);
    const char *text = format("%s:%u", other.file, other.line);
    if (places.count && (!*other.function || has_word(places, text))) continue;
    if (places.count) fprintf(stderr, "  also at %s\n", text);
    ADD(&places, text);
  }
  fprintf(stderr, "  cure: %s\n", is_loop ? cure_for_loop(first->cure) : first->cure);
}

void report_refusal(const kernel *source, refusal reason) { report_deed(source, &reason, &reason + 1); }

void report_refusals(const kernel *source, refusal_list all) {
  word_list deeds = {0};
  for (size_t i = 0; i < all.count; i++) {
    if (has_word(deeds, all.item[i].deed)) continue;
    ADD(&deeds, all.item[i].deed);
    report_deed(source, &all.item[i], all.item + all.count);
  }
}
