/* Conveniences over libclang. */
#include "compiler/front/loops/loop.h"

static enum CXChildVisitResult add_child(CXCursor child, CXCursor parent, CXClientData context) {
  cursor_list *list = context;
  (void)parent;
  *APPEND(list->item, list->count) = child;
  return CXChildVisit_Continue;
}

cursor_list children_of(CXCursor parent) {
  cursor_list list = {0};
  clang_visitChildren(parent, add_child, &list);
  return list;
}

token_span tokens_of(const loop_text *file, CXCursor cursor) {
  unsigned begin, end;
  clang_getFileLocation(clang_getRangeStart(clang_getCursorExtent(cursor)), NULL, NULL, NULL, &begin);
  clang_getFileLocation(clang_getRangeEnd(clang_getCursorExtent(cursor)), NULL, NULL, NULL, &end);
  return (token_span){token_at(file, file->text + begin), token_at(file, file->text + end)};
}

const char *spelling_of(CXCursor cursor) { return clang_getCString(clang_getCursorSpelling(cursor)); }

CXType canonical_type(CXCursor cursor) { return clang_getCanonicalType(clang_getCursorType(cursor)); }

bool is_array_type(CXType canonical) {
  return canonical.kind == CXType_ConstantArray || canonical.kind == CXType_IncompleteArray ||
         canonical.kind == CXType_VariableArray;
}
