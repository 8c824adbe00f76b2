/* Walks a loop's body for the variables that it uses, and for what cannot move into a kernel. */
#include "compiler/front/loops/loop.h"
#include <string.h>

/* A cursor with the chain of its parents. */
typedef struct node {
  CXCursor cursor;
  const struct node *parent;
  size_t position; /* among the parent's children */
} node;

static enum CXCursorKind kind_of(const node *one) {
  return one ? clang_getCursorKind(one->cursor) : CXCursor_NullStmt;
}

static bool is_in_body(const loop_study *study, CXCursor cursor) {
  const token *first = tokens_of(study->file, cursor).first;
  return first >= study->body.first && first < study->body.end;
}

static capture *find_capture(loop_study *study, word_list words, CXCursor declared, CXType type) {
  loop_facts *facts = study->facts;
  const char *name = "";
  for (size_t i = 0; i < words.count; i++) name = format("%s%s", name, words.item[i]);
  EACH_CAPTURE(one, facts) {
    if (equal(one->name, name)) return one;
  }
  capture *added = APPEND(facts->captures, facts->capture_count);
  *added = (capture){.name = name, .words = words, .declaration = declared, .declared_type = type};
  return added;
}

capture *capture_of(loop_study *study, CXCursor declared) {
  word_list words = {0};
  ADD(&words, spelling_of(declared));
  return find_capture(study, words, declared, clang_getCursorType(declared));
}

static bool is_under_atomic(const loop_study *study, const token *place) {
  for (const char *at = study->body.first[-1].at; at < place->at; at = skip_token(at)) {
    const char *words = directive_words(at, "omp");
    if (words && token_is(words, "atomic") && statement_end(at) > place->at) return true;
  }
  return false;
}

/* What is done with an lvalue. libclang shows an implicit conversion as an unexposed expression. */
static unsigned use_of(const node *lvalue, bool is_array) {
  if (!lvalue || !lvalue->parent) return MAY_CHANGE;
  const node *parent = lvalue->parent;
  const bool is_part_an_array = is_array_type(canonical_type(parent->cursor));
  switch (kind_of(parent)) {
  case CXCursor_ParenExpr: return use_of(parent, is_array);
  case CXCursor_MemberRefExpr: return use_of(parent, is_part_an_array);
  case CXCursor_UnexposedExpr:
    if (!is_array) return canonical_type(parent->cursor).kind == CXType_Void ? MAY_CHANGE : IS_READ;
    return parent->parent && kind_of(parent->parent) == CXCursor_ArraySubscriptExpr
               ? use_of(parent->parent, is_array_type(canonical_type(parent->parent->cursor)))
               : MAY_CHANGE;
  case CXCursor_BinaryOperator: return lvalue->position ? MAY_CHANGE : IS_ASSIGNED;
  case CXCursor_CompoundAssignOperator: return IS_READ | IS_ASSIGNED;
  case CXCursor_UnaryOperator: {
    const enum CXUnaryOperatorKind operation = clang_getCursorUnaryOperatorKind(parent->cursor);
    if (operation == CXUnaryOperator_AddrOf) return MAY_CHANGE;
    return operation <= CXUnaryOperator_PreDec ? IS_READ | IS_ASSIGNED : use_of(parent, false);
  }
  case CXCursor_UnaryExpr: /* sizeof */
  case CXCursor_VarDecl:   /* typeof */
  case CXCursor_CStyleCastExpr: return 0;
  default: return MAY_CHANGE;
  }
}

static void note_use(loop_study *study, capture *one, const token *place, unsigned use) {
  if ((use & IS_ASSIGNED) && is_under_atomic(study, place)) use = IS_UPDATED_ATOMICALLY;
  if ((use & ~(unsigned)IS_READ) && !one->first_change) one->first_change = place;
  one->uses |= use;
  *APPEND(one->references, one->reference_count) = place;
}

static bool is_variable(CXCursor declared) {
  return clang_getCursorKind(declared) == CXCursor_VarDecl ||
         clang_getCursorKind(declared) == CXCursor_ParmDecl;
}

static void note_variable(loop_study *study, const node *reference) {
  const CXCursor declared = clang_getCursorReferenced(reference->cursor);
  if (!is_variable(declared) || is_in_body(study, declared)) return;
  const bool is_array =
      is_array_type(canonical_type(declared)) && clang_getCursorKind(declared) != CXCursor_ParmDecl;
  note_use(study, capture_of(study, declared), tokens_of(study->file, reference->cursor).first,
           use_of(reference, is_array));
}

static bool is_view(CXCursor expression) {
  return clang_isExpression(clang_getCursorKind(expression)) &&
         starts_with(spelling_of(clang_getTypeDeclaration(canonical_type(expression))), "teff_view_");
}

static bool is_same_for_all(loop_study *study, CXCursor expression) {
  const enum CXCursorKind kind = clang_getCursorKind(expression);
  if (kind == CXCursor_CallExpr || kind == CXCursor_StmtExpr) return false;
  if (kind == CXCursor_DeclRefExpr) {
    const char *name = spelling_of(expression);
    for (size_t level = 0; level < study->facts->rank; level++)
      if (equal(name, study->levels[level].variable->text)) return false;
    for (size_t i = 0; i < study->facts->clauses.variable_count; i++)
      if (equal(name, study->facts->clauses.variables[i].name) &&
          study->facts->clauses.variables[i].sharing & ~(unsigned)(SHARED | FIRSTPRIVATE))
        return false;
    return !has_word(study->inner_indices, name) && !is_in_body(study, clang_getCursorReferenced(expression));
  }
  const cursor_list children = children_of(expression);
  for (size_t i = 0; i < children.count; i++)
    if (!is_same_for_all(study, children.item[i])) return false;
  return true;
}

/* While loops are outlined, teff_at(view, ...) is view.element_[...]. */
static void note_view(loop_study *study, const node *view) {
  const token_span text = without_brackets(tokens_of(study->file, view->cursor));
  const char *member =
      kind_of(view->parent) == CXCursor_MemberRefExpr ? spelling_of(view->parent->cursor) : "?";
  const node *above = view->parent;
  while (!*member && kind_of(above->parent) == CXCursor_MemberRefExpr)
    member = spelling_of((above = above->parent)->cursor);
  if (!matches(member, "element_ extent stride origin"))
    object(study, text.first, format("uses the view '%s' as a whole", text_of(text)),
           "name a view only in teff_at, or to read its extent, stride or origin");
  if (!is_same_for_all(study, view->cursor))
    object(study, text.first,
           format("uses the view '%s', which may differ between iterations", text_of(text)),
           "choose the view before the loop");
  word_list words = {0};
  for (const token *next = text.first; next < text.end; next++) ADD(&words, next->text);
  capture *one = find_capture(study, words, clang_getNullCursor(), canonical_type(view->cursor));
  one->how = AS_VIEW;
  note_use(study, one, text.first, equal(member, "element_") ? use_of(above, true) : 0);
}

static void check_statement(loop_study *study, const node *one) {
  const enum CXCursorKind kind = kind_of(one);
  const token *place = tokens_of(study->file, one->cursor).first;
  const node *around = one->parent;
  while (around && kind_of(around) != CXCursor_ForStmt && kind_of(around) != CXCursor_WhileStmt &&
         kind_of(around) != CXCursor_DoStmt && kind_of(around) != CXCursor_SwitchStmt)
    around = around->parent;
  if ((kind == CXCursor_BreakStmt && !around) || kind == CXCursor_ReturnStmt ||
      (kind == CXCursor_GotoStmt && !is_in_body(study, clang_getCursorReferenced(one->cursor))))
    object(study, place, format("is left by '%s', but its iterations run at the same time", place->text),
           "use 'continue'; to find the first iteration at which something holds, use reduction(min : ...) "
           "on its index");
  if (kind == CXCursor_VarDecl && clang_Cursor_getStorageClass(one->cursor) == CX_SC_Static &&
      !clang_isConstQualifiedType(canonical_type(one->cursor)))
    object(study, place, format("declares the static variable '%s'", spelling_of(one->cursor)),
           "declare it const, or before the loop");
  if (kind == CXCursor_LabelStmt && study->facts->site->region)
    object(study, place, "has a label, and shares a parallel region",
           "give the loop an 'omp parallel for' of its own");
}

static void walk(loop_study *study, const node *one) {
  if (is_view(one->cursor)) {
    note_view(study, one);
    return;
  }
  if (kind_of(one) == CXCursor_DeclRefExpr) note_variable(study, one);
  if (!clang_isExpression(kind_of(one))) check_statement(study, one);
  const cursor_list children = children_of(one->cursor);
  for (size_t i = 0; i < children.count; i++) walk(study, &(node){children.item[i], one, i});
}

void find_uses(loop_study *study, CXCursor body) {
  for (const char *at = study->body.first[-1].at; at < study->body.end[-1].at; at = skip_token(at)) {
    const char *words = directive_words(at, "omp");
    if (directive_words(at, "teff") || (words && token_is(words, "parallel for loop")))
      object(study, token_at(study->file, at), "holds another parallel loop",
             "mark only the outer loop, with collapse(2) if the two are nested directly");
    if (words && !token_is(words, "atomic simd flush unroll"))
      object(study, token_at(study->file, at),
             format("holds an 'omp %.*s' construct", (int)(skip_token(words) - words), words),
             "use a reduction, or make each update an 'omp atomic'");
  }
  walk(study, &(node){body, NULL, 0});
}
