/* Finds a loop in the syntax tree, with the declarations that it can see. */
#include "compiler/front/loops/loop.h"

void object(loop_study *study, const token *place, const char *reason, const char *cure) {
  if (!study->problem.reason) study->problem = (obstacle){reason, cure, place};
}

/* The loop that is all of a body, or NULL. */
static const token *only_loop_in(token_span body) {
  while (is_word(body.first, "{") && after_group(body.first) == body.end)
    body = (token_span){body.first + 1, body.end - 1};
  loop_header inner;
  return !read_header(body.first, &inner).reason && inner.body.end == body.end ? body.first : NULL;
}

/* The others of a collapsed nest stay in the body, as loops of each iteration. */
size_t read_levels(const token *keyword, size_t most, loop_header *levels) {
  size_t rank = 0;
  for (; keyword && rank < most && rank < MOST_LEVELS; keyword = only_loop_in(levels[rank++].body)) {
    if (read_header(keyword, &levels[rank]).reason) break;
    for (size_t outer = 0; outer < rank; outer++)
      if (mentions((token_span){keyword + 1, levels[rank].body.first}, levels[outer].variable->text))
        return rank;
  }
  return rank;
}

static void list_inner_indices(loop_study *study) {
  size_t level = study->facts->rank;
  for (const token *next = study->body.first;
       next < study->body.end && level < study->facts->clauses.collapse; next++) {
    loop_header inner;
    if (!is_word(next, "for") || read_header(next, &inner).reason) continue;
    ADD(&study->inner_indices, inner.variable->text);
    level++;
  }
  if (level < study->facts->clauses.collapse)
    object(study, NULL, format("collapses %u loops, but has only %zu", study->facts->clauses.collapse, level),
           "lower the number in its collapse clause");
}

typedef struct {
  cursor_list variables; /* that the body can see, outermost first */
  cursor_list statements;
  CXCursor function, body;
} surroundings;

static void note_declarations(surroundings *around, CXCursor cursor) {
  const enum CXCursorKind kind = clang_getCursorKind(cursor);
  if (kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl)
    *APPEND(around->variables.item, around->variables.count) = cursor;
  if (kind != CXCursor_DeclStmt) return;
  *APPEND(around->statements.item, around->statements.count) = cursor;
  const cursor_list parts = children_of(cursor);
  for (size_t i = 0; i < parts.count; i++) note_declarations(around, parts.item[i]);
}

static void check_limit(loop_study *study, CXCursor test) {
  while (clang_getCursorKind(test) == CXCursor_ParenExpr) test = *children_of(test).item;
  const CXType compared = canonical_type(*children_of(test).item);
  if (compared.kind >= CXType_Float && compared.kind <= CXType_LongDouble)
    object(study, tokens_of(study->file, test).first, "has a limit that is no integer",
           "work out the number of iterations before the loop");
}

/* Gives whether it has found the body. */
static bool descend(loop_study *study, CXCursor parent, surroundings *around) {
  const cursor_list children = children_of(parent);
  for (size_t i = 0; i < children.count; i++) {
    const CXCursor child = children.item[i];
    const token_span text = tokens_of(study->file, child);
    if (text.first > study->body.first || text.end <= study->body.first) {
      if (text.first < study->body.first) note_declarations(around, child);
      continue;
    }
    if (clang_getCursorKind(child) == CXCursor_FunctionDecl) around->function = child;
    for (size_t level = 0; level < study->facts->rank; level++)
      if (tokens_of(study->file, parent).first == study->levels[level].keyword &&
          clang_getCursorKind(parent) == CXCursor_ForStmt && children.count == 4)
        check_limit(study, children.item[1]);
    around->body = child;
    return text.first == study->body.first || descend(study, child, around);
  }
  return false;
}

static const CXCursor *look_up(const surroundings *around, const char *name) {
  for (size_t i = around->variables.count; i--;)
    if (equal(spelling_of(around->variables.item[i]), name)) return &around->variables.item[i];
  return NULL;
}

/* After an error the tree may lack parts of the function. */
static void check_for_errors(loop_study *study, token_span function) {
  for (unsigned i = 0; i < clang_getNumDiagnostics(study->unit); i++) {
    CXDiagnostic next = clang_getDiagnostic(study->unit, i);
    unsigned offset;
    clang_getFileLocation(clang_getDiagnosticLocation(next), NULL, NULL, NULL, &offset);
    const token *place = token_at(study->file, study->file->text + offset);
    if (clang_getDiagnosticSeverity(next) >= CXDiagnostic_Error && place >= function.first &&
        place < function.end)
      object(study, place,
             format("is in a function that clang cannot compile: %s",
                    clang_getCString(clang_getDiagnosticSpelling(next))),
             "write the function in C that clang also takes");
  }
}

static void study_in_function(loop_study *study, const surroundings *around) {
  loop_facts *facts = study->facts;
  facts->function = spelling_of(around->function);
  check_for_errors(study, (token_span){tokens_of(study->file, around->function).first, study->body.end});
  for (size_t level = 0; level < facts->rank; level++) {
    const CXCursor *index = look_up(around, study->levels[level].variable->text);
    if (index) capture_of(study, *index)->how = AS_INDEX;
  }
  if (facts->capture_count != facts->rank)
    object(study, NULL, "does not have a variable of its own", "write its start as in 'int i = 0'");
  for (const listed_variable *next = facts->clauses.variables;
       next < facts->clauses.variables + facts->clauses.variable_count; next++)
    if (!look_up(around, next->name))
      object(study, NULL, format("lists '%s' in a clause, but there is no such variable", next->name),
             "declare it before the loop, or drop it from the clause");
  if (study->problem.reason) return;
  find_uses(study, around->body);
  for (size_t i = 0; i < around->statements.count; i++) repeat_declaration(study, around->statements.item[i]);
  choose_passing(study);
  facts->counts_with_ints = !study->problem.reason;
  for (size_t level = 0; level < facts->rank && facts->counts_with_ints; level++)
    facts->counts_with_ints =
        equal(facts->captures[level].stored, "int") && study->levels[level].unit_step == 1;
}

obstacle study_loop(const loop_text *file, CXTranslationUnit unit, loop_facts *facts) {
  const loop_site *site = facts->site;
  loop_study study = {.facts = facts, .file = file, .unit = unit, .problem = site->problem};
  if (!study.problem.reason && site->region)
    study.problem = read_clauses(site->region_clauses, &facts->clauses);
  if (!study.problem.reason) study.problem = read_clauses(site->clauses, &facts->clauses);
  if (!study.problem.reason) study.problem = read_header(site->first, study.levels);
  if (study.problem.reason) return study.problem;
  facts->rank = read_levels(site->first, facts->clauses.collapse ? facts->clauses.collapse : 1, study.levels);
  study.body = study.levels[facts->rank - 1].body;
  list_inner_indices(&study);
  surroundings around = {0};
  if (descend(&study, clang_getTranslationUnitCursor(unit), &around)) {
    study_in_function(&study, &around);
  } else {
    check_for_errors(&study, (token_span){file->tokens, study.body.end});
    object(&study, NULL, "is not a statement of a function", "put the directive directly before a for loop");
  }
  return study.problem;
}
