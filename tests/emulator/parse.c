#include "ptx.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *begin;
  size_t length;
} word;

/* With `range`, it stands for that many registers whose names end in a number. */
typedef struct {
  word name;
  size_t range;
  operand value;
} symbol;

typedef struct {
  word name;
  size_t step;
} label;

typedef struct {
  const char *at;
  module *made;
  function *current;
  symbol *symbols;
  label *labels, *jumps;
  size_t symbol_count, label_count, jump_count;
} parser;

static bool in_word(char c) { return isalnum((unsigned char)c) || (c && strchr("_$%.", c)); }
static bool same(word a, word b) { return a.length == b.length && memcmp(a.begin, b.begin, a.length) == 0; }
static bool is(word a, const char *text) { return same(a, (word){text, strlen(text)}); }

static char peek(parser *in) {
  for (;;) {
    while (isspace((unsigned char)*in->at)) in->at++;
    if (in->at[0] != '/' || in->at[1] != '/') return *in->at;
    in->at += strcspn(in->at, "\n");
  }
}

static bool take(parser *in, char c) { return peek(in) == c && in->at++; }

static void expect(parser *in, char c) {
  if (!take(in, c)) give_up("expected '%c' at: %.60s", c, in->at);
}

static word take_word(parser *in) {
  peek(in);
  word found = {in->at, 0};
  while (in_word(*in->at)) in->at++, found.length++;
  if (!found.length) give_up("expected a word at: %.60s", in->at);
  return found;
}

static uint64_t take_number(parser *in) {
  const bool negative = take(in, '-');
  const char *digits = take_word(in).begin;
  const bool is_real = digits[0] == '0' && strchr("fFdD", digits[1]);
  const uint64_t number = is_real ? strtoull(digits + 2, NULL, 16) : strtoull(digits, NULL, 0);
  return negative ? -number : number;
}

static bool read_type(word name, value_type *type) {
  const bool sized =
      name.length > 1 && strchr("busf", name.begin[0]) && isdigit((unsigned char)name.begin[1]);
  if (sized) *type = (value_type){name.begin[0], (uint8_t)strtoul(name.begin + 1, NULL, 10)};
  if (is(name, "pred")) *type = (value_type){'p', 1};
  return sized || is(name, "pred");
}

static void declare(parser *in, word name, size_t range, operand value) {
  *APPEND(in->symbols, in->symbol_count) = (symbol){name, range, value};
}

static operand look_up(const parser *in, word name) {
  word stem = name;
  while (stem.length && isdigit((unsigned char)stem.begin[stem.length - 1])) stem.length--;
  for (size_t k = in->symbol_count; k-- > 0;) {
    const symbol *known = &in->symbols[k];
    if (!same(known->name, known->range ? stem : name)) continue;
    operand value = known->value;
    if (known->range) value.base += (uint32_t)strtoul(stem.begin + stem.length, NULL, 10);
    return value;
  }
  give_up("%.*s is not declared", (int)name.length, name.begin);
}

static operand take_operand(parser *in) {
  if (peek(in) == '-' || isdigit((unsigned char)peek(in))) return (operand){.number = take_number(in)};
  const word name = take_word(in);
  const bool wrapped = is(name, "generic") && take(in, '(');
  operand value = look_up(in, wrapped ? take_word(in) : name);
  if (wrapped) expect(in, ')');
  while (take(in, '+')) value.number += take_number(in);
  return value;
}

static void initialize(parser *in, char *data, size_t size) {
  const bool several = take(in, '{');
  do {
    uint64_t value = take_operand(in).number;
    /* A mask such as 0xFF00(name) picks one byte of an address. */
    if (value && take(in, '(')) {
      value = (take_operand(in).number & value) >> __builtin_ctzll(value);
      expect(in, ')');
    }
    data = (char *)memcpy(data, &value, size) + size;
  } while (several && take(in, ','));
  if (several) expect(in, '}');
}

/* Takes the rest of a declaration in `space`, up to its name and what belongs to that. */
static operand take_declaration(parser *in, word space, bool of_entry) {
  value_type type = {0};
  size_t alignment = 8;
  word name;
  while (*(name = take_word(in)).begin == '.')
    if (!read_type((word){name.begin + 1, name.length - 1}, &type)) alignment = take_number(in);
  function *owner = in->current;
  if (is(space, ".reg")) {
    for (;; name = take_word(in)) {
      const size_t range = take(in, '<') ? take_number(in) : 0;
      if (range) expect(in, '>');
      declare(in, name, range, (operand){.base = (uint32_t)owner->registers});
      owner->registers += range ? range : 1;
      if (!take(in, ',')) return (operand){0};
    }
  }
  operand value = {.bytes = type.bits / 8};
  if (take(in, '[')) {
    const bool is_sized = !take(in, ']');
    if (!is_sized && is(space, ".global")) return (operand){0}; /* its definition follows */
    if (is_sized) value.bytes *= (uint32_t)take_number(in), expect(in, ']');
  }
  if (is(space, ".shared") || of_entry) {
    value.base = of_entry ? PARAMETERS : SHARED;
  } else if (is(space, ".global") || is(space, ".const")) {
    variable *added = zeroed(sizeof *added);
    *added = (variable){strndup(name.begin, name.length), allocate_reachable(value.bytes), value.bytes,
                        in->made->variables};
    in->made->variables = added;
    value.number = (uintptr_t)memset(added->data, 0, value.bytes);
  } else {
    value.base = FRAME;
    value.number = (owner->frame_bytes + alignment - 1) / alignment * alignment;
    owner->frame_bytes = value.number + value.bytes;
  }
  declare(in, name, 0, value);
  /* After a forward declaration, an initializer may name its own variable. */
  if (take(in, '=')) initialize(in, (char *)value.number, type.bits / 8);
  return value;
}

#define AS_TEXT(name) #name,
#define FIND(name, ...) find(name, (const char *const[]){__VA_ARGS__ NULL})
static int find(word name, const char *const *names) {
  for (int k = 0; names[k]; k++)
    if (is(name, names[k])) return k;
  return -1;
}

static void decode(word name, instruction *step) {
  const char *end = name.begin + name.length;
  for (word part = {name.begin, 0}; part.begin < end; part.begin += part.length + 1) {
    for (part.length = 0; part.begin + part.length < end && part.begin[part.length] != '.';) part.length++;
    const bool first = part.begin == name.begin;
    if (!first && read_type(part, step->type.bits ? &step->source : &step->type)) continue;
    const int number = first ? FIND(part, OPCODES(AS_TEXT)) : FIND(part, MODIFIERS(AS_TEXT));
    if (number >= 0 && first) step->code = (opcode)number;
    if (number >= 0 && !first) step->modifiers |= (uint64_t)1 << number;
    if (number < 0 &&
        (first || FIND(part, "global", "shared", "local", "param", "const", "to", "volatile", "relaxed", "v2",
                       "v4", "rn", "lo", "uni", "approx", "ftz", "sync", "idx", "warp", "ballot", "any", "sc",
                       "acq_rel", "gpu", "sys", "r", "wait", ) < 0))
      give_up("%.*s is not emulated", (int)name.length, name.begin);
  }
}

static void take_instruction(parser *in, word name, instruction *step) {
  decode(name, step);
  if (step->code == OP_bra) {
    *APPEND(in->jumps, in->jump_count) = (label){take_word(in), in->current->step_count - 1};
    *APPEND(step->operands, step->count) = (operand){0};
  }
  /* It is an atomic whose result is dropped. */
  if (step->code == OP_red) {
    step->code = OP_atom;
    *APPEND(step->operands, step->count) = (operand){.base = SINK};
    step->results = 1;
  }
  const bool returns_nothing = step->code == OP_call && peek(in) != '(';
  for (int group = 0; !take(in, ';'); group++, take(in, ',')) {
    const char *closing = take(in, '{') ? "}" : take(in, '[') ? "]" : take(in, '(') ? ")" : NULL;
    while (!closing || !take(in, *closing)) {
      const operand value = take_operand(in);
      *APPEND(step->operands, step->count) = value;
      if (!take(in, closing ? ',' : '|') && !closing) break;
    }
    if (group == 0 && !returns_nothing && !step->results) step->results = step->count;
  }
}

/* A jump goes to the label in the innermost braces that have one of that name. */
static void join_jumps(parser *in, size_t first_label, size_t first_jump) {
  size_t open = first_jump;
  for (size_t jump = first_jump; jump < in->jump_count; jump++) {
    size_t k = first_label;
    while (k < in->label_count && !same(in->labels[k].name, in->jumps[jump].name)) k++;
    if (k < in->label_count)
      in->current->steps[in->jumps[jump].step].operands->number = in->labels[k].step;
    else
      in->jumps[open++] = in->jumps[jump];
  }
  in->jump_count = open;
  in->label_count = first_label;
}

static void take_directive(parser *in, word name);

static void take_block(parser *in) {
  const size_t symbols = in->symbol_count, labels = in->label_count, jumps = in->jump_count;
  while (!take(in, '}')) {
    if (take(in, '{')) {
      take_block(in);
      continue;
    }
    instruction step = {.guarded = take(in, '@'), .negated = take(in, '!')};
    if (step.guarded) step.guard = take_operand(in).base;
    const word name = take_word(in);
    if (*name.begin == '.') {
      take_directive(in, name);
    } else if (take(in, ':')) {
      *APPEND(in->labels, in->label_count) = (label){name, in->current->step_count};
      declare(in, name, 0, (operand){0}); /* a call may name a prototype */
    } else {
      instruction *added = APPEND(in->current->steps, in->current->step_count);
      *added = step;
      take_instruction(in, name, added);
    }
  }
  join_jumps(in, labels, jumps);
  in->symbol_count = symbols;
}

static void take_parameters(parser *in, bool of_entry) {
  for (bool listed = take(in, '('); listed && !take(in, ')'); take(in, ',')) {
    const operand value = take_declaration(in, take_word(in), of_entry);
    *APPEND(in->current->parameters, in->current->parameter_count) = value;
  }
}

static function *function_named(parser *in, word name) {
  function *found = in->made->functions;
  while (found && !is(name, found->name)) found = found->next;
  if (found) return found;
  found = zeroed(sizeof *found);
  *found = (function){.name = strndup(name.begin, name.length), .next = in->made->functions};
  return in->made->functions = found;
}

static void take_function(parser *in, bool is_entry) {
  function read = {.registers = SINK + 1};
  const size_t symbols = in->symbol_count;
  in->current = &read;
  take_parameters(in, false);
  const word name = take_word(in);
  function *made = function_named(in, name);
  const operand address = {.number = (uintptr_t)made};
  declare(in, name, 0, address);
  take_parameters(in, is_entry);
  in->at += strcspn(in->at, "{;");
  if (take(in, '{')) {
    take_block(in);
    *APPEND(read.steps, read.step_count) = (instruction){.code = OP_ret};
    read.name = made->name;
    read.next = made->next;
    *made = read;
  } else {
    free(read.parameters);
  }
  if (in->jump_count) give_up("%s jumps to no label", made->name);
  in->current = NULL;
  in->symbol_count = symbols;
  declare(in, name, 0, address);
}

static void take_directive(parser *in, word name) {
  if (FIND(name, ".visible", ".extern", ".weak", ) >= 0) return;
  if (FIND(name, ".entry", ".func", ) >= 0)
    take_function(in, is(name, ".entry"));
  else if (FIND(name, ".reg", ".param", ".local", ".shared", ".global", ".const", ) >= 0)
    take_declaration(in, name, false);
  else
    in->at += strcspn(in->at, "\n");
  take(in, ';');
}

module *parse_module(const char *text) {
  static const struct {
    const char *name;
    uint32_t base;
  } built_in[] = {
      {"%tid.x", THREAD},      {"%ntid.x", THREADS},    {"%ctaid.x", BLOCK_X}, {"%ctaid.y", BLOCK_Y},
      {"%nctaid.x", BLOCKS_X}, {"%nctaid.y", BLOCKS_Y}, {"%laneid", LANE},     {"_", SINK}};
  parser in = {.at = text, .made = zeroed(sizeof(module))};
  for (size_t k = 0; k < sizeof built_in / sizeof *built_in; k++)
    declare(&in, (word){built_in[k].name, strlen(built_in[k].name)}, 0, (operand){.base = built_in[k].base});
  while (peek(&in)) take_directive(&in, take_word(&in));
  free(in.symbols);
  free(in.labels);
  free(in.jumps);
  return in.made;
}

void free_module(module *loaded) {
  for (function *one; (one = loaded->functions); free(one)) {
    loaded->functions = one->next;
    for (size_t k = 0; k < one->step_count; k++) free(one->steps[k].operands);
    free(one->steps);
    free(one->parameters);
    free(one->name);
  }
  for (variable *one; (one = loaded->variables); free(one)) {
    loaded->variables = one->next;
    free_reachable(one->data);
    free(one->name);
  }
  free(loaded);
}
