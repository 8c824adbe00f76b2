/* Rebuilds expressions such as s->atoms->p from the names that clang gives to variables and to the addresses
 * of members. The text becomes the name of the load, which the optimizer keeps. */
#include "compiler/reach/analysis.h"
#include <stdlib.h>
#include <string.h>

/* The values of a loop in place are members of this. */
#define CAPTURES "teff_captured"

enum { DEEPEST_NAME = 12 };

typedef struct {
  value_table members;
  word_list seen;
  unsigned long last_suffix;
} function_names;

/* LLVM makes a name unique with a number that rises through the function. */
static const char *without_suffix(function_names *names, const char *name) {
  for (const char *digit = name + strlen(name); digit-- > name && *digit >= '0' && *digit <= '9';) {
    const char *stem = format("%.*s", (int)(digit - name), name);
    if (strtoul(digit, NULL, 10) <= names->last_suffix || !has_word(names->seen, stem)) continue;
    names->last_suffix = strtoul(digit, NULL, 10);
    return stem;
  }
  ADD(&names->seen, format("%s", name));
  return names->seen.item[names->seen.count - 1];
}

/* The object at the address, or NULL if it has no simple name. */
static const char *object_at(function_names *names, LLVMValueRef address, int depth) {
  const char *name = name_of(address);
  if (LLVMIsAGlobalVariable(address)) return variable_name(address);
  if (LLVMIsAAllocaInst(address) || LLVMIsAArgument(address))
    return *name ? format("%.*s", (int)strcspn(name, "."), name) : NULL;
  const LLVMOpcode opcode = opcode_of(address);
  if (depth == DEEPEST_NAME || (opcode != LLVMLoad && opcode != LLVMGetElementPtr)) return NULL;
  LLVMValueRef base = LLVMGetOperand(address, 0);
  if (opcode == LLVMLoad) return (name = object_at(names, base, depth + 1)) ? format("*%s", name) : NULL;
  const bool follows = LLVMIsALoadInst(base);
  const char *whole = object_at(names, follows ? LLVMGetOperand(base, 0) : base, depth + 1),
             *member = *(const char **)record_of(&names->members, address, sizeof(char *));
  if (!whole || !member || equal(member, "arraydecay")) return whole;
  if (equal(member, "arrayidx") || strchr(member, '.')) return format("%s[]", whole);
  return equal(whole, CAPTURES) ? member : format("%s%s%s", whole, follows ? "->" : ".", member);
}

void name_pointers(LLVMModuleRef module) {
  EACH_FUNCTION(function, module) {
    const value_list all = instructions_in(function);
    function_names names = {0};
    for (size_t i = 0; i < all.count; i++) {
      LLVMValueRef next = all.item[i];
      if (LLVMIsAAllocaInst(next))
        ADD(&names.seen, format("%s", name_of(next)));
      else if (*name_of(next))
        *(const char **)record_of(&names.members, next, sizeof(char *)) =
            without_suffix(&names, name_of(next));
      const char *text =
          LLVMIsALoadInst(next) && is_pointer(next) ? object_at(&names, LLVMGetOperand(next, 0), 0) : NULL;
      if (text && !starts_with(text, "teff_")) set_name(next, format("{%s}", text));
    }
  }
}

const char *pointer_name(LLVMValueRef load) {
  const char *name = name_of(load);
  return *name == '{' ? format("%.*s", (int)strcspn(name + 1, "}"), name + 1) : NULL;
}
