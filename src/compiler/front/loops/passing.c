/* Decides how each variable gets into the kernel. */
#include "compiler/front/loops/loop.h"
#include <string.h>

/* Larger structs go by address, since a GPU's kernel takes few bytes of arguments. */
enum { LARGEST_STRUCT = 512, MOST_COPIED_BYTES = 2048, WIDEST_ALIGNMENT = 16, MOST_ROLES = 31 };

bool occurs_at(const capture *one, const token *place) {
  for (size_t i = 0; i < one->words.count; i++)
    if (!equal(place[i].text, one->words.item[i])) return false;
  return !is_member(place);
}

static void find_occurrences(loop_study *study, capture *one) {
  bool *is_meant = NULL, differs = false;
  for (const token *next = study->body.first; next < study->body.end; next++) {
    if (!occurs_at(one, next)) continue;
    bool is_reference = false;
    for (size_t i = 0; i < one->reference_count; i++) is_reference |= one->references[i] == next;
    *APPEND(is_meant, one->occurrence_count) = is_reference;
    differs |= !is_reference;
  }
  if (differs) one->is_meant = is_meant;
}

static bool is_threadprivate(const loop_study *study, const capture *one) {
  for (const char *at = study->file->text; (at = strstr(at, "omp threadprivate")); at++)
    for (const token *next = read_tokens(format("%.*s", (int)(line_end(at) - at), at)); *next->text; next++)
      if (equal(next->text, one->name)) return true;
  return clang_getCursorTLSKind(one->declaration) != CXTLS_None;
}

/* The struct's tag is teff_view_<element>_<rank>. */
static void pass_view(loop_study *study, capture *one) {
  const char *tail = spelling_of(clang_getTypeDeclaration(one->declared_type)) + strlen("teff_view_"),
             *rank = strrchr(tail, '_');
  const bool writes = one->uses & ~(unsigned)IS_READ;
  one->type = format("teff_%sspan_%s", writes ? "" : "const_", tail);
  one->stored = format("%s(%.*s, %s", writes ? "inout" : "in", (int)(rank - tail), tail, rank + 1);
  study->facts->has_views = true;
}

static void pass_result(loop_study *study, capture *one, CXType type, bool is_pointer) {
  const bool is_section = one->is_array || one->clause.start;
  if (is_section && (is_pointer || one->is_array))
    type = type.kind == CXType_Pointer ? clang_getPointeeType(type) : clang_getArrayElementType(type);
  while (is_section && is_array_type(type = clang_getCanonicalType(type)))
    type = clang_getArrayElementType(type);
  one->how = is_section ? AS_SECTION : AS_RESULT;
  one->stored = spell_number(type);
  if (!one->stored || (is_section && !is_pointer && !one->is_array) ||
      (is_section && !one->is_complete && !(one->clause.length && *one->clause.length)) ||
      (is_pointer && !(one->clause.length && *one->clause.length)))
    object(study, NULL,
           format("reduces '%s', which is neither a number nor a section of an array of numbers", one->name),
           "reduce a number, an array, or a section such as bins[0:n]");
  else if (matches(one->clause.operation, "band bor xor") &&
           (strstr(one->stored, "float") || strstr(one->stored, "double")))
    object(study, NULL, format("reduces '%s' bit by bit, but it is no integer", one->name),
           "use another operation");
}

static const char *known_value(const capture *one, CXType type) {
  const bool may_be_known = clang_isConstQualifiedType(type) && type.kind >= CXType_Bool &&
                            type.kind <= CXType_LongLong && type.kind != CXType_UInt128 &&
                            clang_getCursorKind(one->declaration) == CXCursor_VarDecl;
  CXEvalResult result = may_be_known ? clang_Cursor_Evaluate(one->declaration) : NULL;
  return result && clang_EvalResult_getKind(result) == CXEval_Int
             ? format("%lluULL", (unsigned long long)clang_EvalResult_getAsLongLong(result))
             : NULL;
}

static void check_sharing(loop_study *study, const capture *one, bool is_scalar) {
  const unsigned given = one->clause.sharing;
  const bool changes = one->uses & ~(unsigned)IS_READ;
  if (is_scalar && !(given & ~(unsigned)SHARED) && (one->uses & IS_ASSIGNED) && (one->uses & IS_READ))
    object(study, one->first_change,
           format("reads and writes '%s', which all its iterations share", one->name),
           format("declare it inside the loop, or list it in private(%s) or in a reduction", one->name));
  if ((given & FIRSTPRIVATE) && changes && study->facts->site->is_openmp)
    object(study, one->first_change,
           format("may change '%s', which is firstprivate and so could carry a value to the next iteration",
                  one->name),
           "copy it to a variable that is declared inside the loop");
  if (given == (FIRSTPRIVATE | LASTPRIVATE) && !is_scalar)
    object(study, NULL, format("has '%s' both firstprivate and lastprivate", one->name),
           "copy it to another variable before the loop");
  if ((given & LASTPRIVATE) && study->inner_indices.count)
    object(study, NULL, "has a lastprivate clause, and collapses loops that are not a rectangle",
           "drop the collapse clause");
}

static void pass_variable(loop_study *study, capture *one, long long *copied_bytes) {
  const CXType type = clang_getCanonicalType(one->declared_type);
  const bool is_parameter = clang_getCursorKind(one->declaration) == CXCursor_ParmDecl,
             is_pointer = type.kind == CXType_Pointer ||
                          (is_parameter && !spell_number(type) && type.kind != CXType_Record &&
                           type.kind != CXType_Atomic && type.kind != CXType_Vector),
             has_copy = one->clause.sharing & FIRSTPRIVATE,
             is_steady =
                 has_copy || (!(one->uses & ~(unsigned)IS_READ) && !clang_isVolatileQualifiedType(type));
  one->type = spell_variable_type(study, one);
  one->is_array = is_array_type(type) && !is_parameter;
  one->is_complete =
      type.kind != CXType_IncompleteArray && clang_Type_getSizeOf(type) != CXTypeLayoutError_Incomplete;
  one->stored = is_pointer ? "void *" : spell_number(type);
  if (one->reference_count && is_threadprivate(study, one))
    object(study, *one->references, format("uses '%s', of which each thread has its own", one->name),
           "declare it inside the loop");
  check_sharing(study, one, one->stored);
  if (one->how == AS_INDEX) {
    if (!is_pointer && (!one->stored || strstr(one->stored, "float") || strstr(one->stored, "double")))
      object(study, NULL, format("counts with '%s', which is neither an integer nor a pointer", one->name),
             "count with an integer");
    if (one->uses & (IS_ASSIGNED | IS_UPDATED_ATOMICALLY))
      object(study, one->first_change, format("changes its own variable '%s'", one->name),
             "change a copy of it");
  } else if (one->clause.sharing == REDUCED) {
    pass_result(study, one, type, is_pointer);
  } else if (one->clause.sharing == PRIVATE || one->clause.sharing == LASTPRIVATE) {
    one->how = AS_OWN;
  } else if (known_value(one, type)) {
    one->how = AS_CONSTANT;
    one->stored = known_value(one, type);
  } else if (is_steady && one->stored) {
    one->how = is_pointer ? AS_POINTER : AS_NUMBER;
  } else {
    one->size = type.kind == CXType_Record ? clang_Type_getSizeOf(type) : 0;
    one->alignment = one->size > 0 ? clang_Type_getAlignOf(type) : 0;
    const bool fits = one->size > 0 && one->size <= LARGEST_STRUCT && one->alignment <= WIDEST_ALIGNMENT &&
                      *copied_bytes + one->size <= MOST_COPIED_BYTES;
    one->how = is_steady && fits ? AS_STRUCT : BY_ADDRESS;
    if (one->how == AS_STRUCT) *copied_bytes += one->size;
  }
}

/* The GPU's code has its own copy of such a variable, and the optimizer knows its value. */
static bool is_constant_of_file(const capture *one) {
  return one->how != AS_VIEW && clang_isConstQualifiedType(clang_getCanonicalType(one->declared_type)) &&
         clang_getCursorKind(clang_getCursorLexicalParent(one->declaration)) == CXCursor_TranslationUnit;
}

void choose_passing(loop_study *study) {
  loop_facts *facts = study->facts;
  size_t kept = 0, roles = 0;
  long long copied_bytes = 0;
  EACH_CAPTURE(one, facts) {
    if (is_constant_of_file(one)) continue;
    for (size_t i = 0; i < facts->clauses.variable_count; i++)
      if (equal(facts->clauses.variables[i].name, one->name)) one->clause = facts->clauses.variables[i];
    if (has_word(study->inner_indices, one->name) && one->clause.sharing != LASTPRIVATE)
      one->clause.sharing = PRIVATE;
    if (one->how == AS_INDEX && !(one->clause.sharing & LASTPRIVATE)) one->clause.sharing = PRIVATE;
    if (one->how == AS_VIEW)
      pass_view(study, one);
    else
      pass_variable(study, one, &copied_bytes);
    find_occurrences(study, one);
    roles += is_role(one);
    facts->captures[kept++] = *one;
  }
  facts->capture_count = kept;
  if (roles > MOST_ROLES)
    object(study, NULL, format("has %zu views and reductions, and a kernel at most %d", roles, MOST_ROLES),
           "split the loop");
}
