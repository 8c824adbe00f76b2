/* The machine of detail/abi/formula_steps.h for a batch of elements. Its accumulator fills most of the vector
 * registers, so a step is decoded once for many instructions, and touches memory only for its other operands.
 *
 * batch.c includes this once for each instruction set, having defined SET, TARGET, LANES and REGISTERS. */
#define OWN(name) TEFF_CAT_(SET, _##name)
#define BATCH ((ptrdiff_t)LANES * REGISTERS)
#define vector OWN(vector)
#define mask OWN(mask)

typedef double vector
    __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double)), may_alias));
typedef int64_t mask __attribute__((vector_size(LANES * sizeof(double))));

#define SPREAD(value) ((value) - (vector){0})
#define BLEND(test, yes, no) (vector)(((mask)(test) & (mask)SPREAD(yes)) | (~(mask)(test) & (mask)SPREAD(no)))
#define MAGNITUDE(value) (vector)((mask)(value) & INT64_MAX)
#define FOR_REGISTERS(k) UNROLLED for (int k = 0; k < REGISTERS; k++)
#define READ_SLOT(needed, slot) ((needed) ? (const vector *)contents[slot] : NULL)

INLINED TARGET vector OWN(apply)(int operation, vector a, vector b, vector c) {
  switch (operation) {
    TEFF_OPERATORS_(TEFF_OPERATION_CASE_, BLEND)
    TEFF_SIMPLE_FUNCTIONS_(TEFF_OPERATION_CASE_, BLEND, MAGNITUDE)
  default: return a;
  }
}

/* The barrier keeps stores, loads and arithmetic mixed, so that each of the processor's units has work. */
#define PASS(operation, then, loads, b_in_slot, c_source)                                                  \
  {                                                                                                        \
    vector *const stored = (vector *)(slots + head.store * BATCH);                                         \
    const vector *const first = READ_SLOT(loads, head.load), *const second = READ_SLOT(b_in_slot, head.b), \
                        *const third = READ_SLOT(c_source == C_IN_SLOT, head.c), b = SPREAD(step->b),      \
                        c = SPREAD(step->c);                                                               \
    FOR_REGISTERS(k) {                                                                                     \
      if (loads && c_source != C_HELD) stored[k] = held[k];                                                \
      const vector last = c_source == C_HELD ? held[k] : c_source == C_IN_SLOT ? third[k] : c;             \
      held[k] = OWN(apply)(                                                                                \
          then, OWN(apply)(operation, loads ? first[k] : held[k], b_in_slot ? second[k] : b, last), last,  \
          last);                                                                                           \
      __asm__ volatile("" ::: "memory");                                                                   \
    }                                                                                                      \
  }
#define FORM(kind, operation, then, possible, ...)   \
  case FORM_OF(kind, __VA_ARGS__):                   \
    if (possible) PASS(operation, then, __VA_ARGS__) \
    break;
#define FORMS(kind, operation, then, operands, c_source)           \
  FORM(kind, operation, then, true, false, false, c_source)        \
  FORM(kind, operation, then, true, true, false, c_source)         \
  FORM(kind, operation, then, operands > 1, false, true, c_source) \
  FORM(kind, operation, then, operands > 1, true, true, c_source)
#define SINGLE_FORMS(name, operands, value)                           \
  FORMS(teff_do_##name##_, teff_do_##name##_, NO_OPERATION, operands, \
        (operands == 3 ? C_IN_SLOT : C_CONSTANT))
#define PAIR_FORMS(name, then)                                                              \
  FORMS(name##_then_##then, teff_do_##name##_, teff_do_##then##_, 2, C_CONSTANT)            \
  FORMS(name##_then_##then, teff_do_##name##_, teff_do_##then##_, 2, C_IN_SLOT)             \
  FORM(name##_then_##then, teff_do_##name##_, teff_do_##then##_, true, true, false, C_HELD) \
  FORM(name##_then_##then, teff_do_##name##_, teff_do_##then##_, true, true, true, C_HELD)

static TARGET __attribute__((noinline)) void OWN(call)(const batch_step *step, const double *const *contents,
                                                       double *restrict values, int count) {
  call_function(step, contents, values, count, LANES >= CALLED_LANES);
}

TEFF_INLINE_ TARGET void OWN(take_batch)(const batch *part, double *results, int count) {
  const double *const *contents = part->contents;
  double *const slots = part->slots;
  vector held[REGISTERS];
  FOR_REGISTERS(k) held[k] = SPREAD(0);
  for (const batch_step *step = part->plan->steps, *end = part->plan->end; step < end; step++) {
    /* One load, since each takes the turn of two vectors. */
    batch_head head;
    uint64_t word = step->word;
    __asm__("" : "+r"(word));
    __builtin_memcpy(&head, &word, sizeof head);
    switch (head.form) {
      TEFF_SIMPLE_OPERATIONS_(SINGLE_FORMS)
      FUSED_PAIRS(PAIR_FORMS)
    default: {
      vector *spare = (vector *)part->spare;
      if (head.load != TEFF_NO_SLOT_) PASS(NO_OPERATION, NO_OPERATION, true, false, C_CONSTANT)
      FOR_REGISTERS(k) spare[k] = held[k];
      OWN(call)(step, contents, (double *)spare, count);
      FOR_REGISTERS(k) held[k] = spare[k];
    }
    }
  }
  FOR_REGISTERS(k)((vector *)results)[k] = held[k];
}

static TARGET __attribute__((noinline)) void OWN(take_steps)(batch *part, double *results, int count) {
  for (; count > 0; count -= (int)BATCH, results += BATCH) {
    OWN(take_batch)(part, results, teff_min(count, (int)BATCH));
    for (int k = 0; k < part->view_count; k++) part->contents[part->view_slots[k]] += BATCH;
  }
}

static TARGET void OWN(run)(const formula_arguments *given, const teff_tile_ *tile) {
  run_tile(given, tile, BATCH, OWN(take_steps));
}

#undef SET
#undef TARGET
#undef LANES
#undef REGISTERS
