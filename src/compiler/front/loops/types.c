/* Writes the types of a function's variables so that a function at the end of the file can use them. */
#include "compiler/front/loops/loop.h"
#include <string.h>

static const char *text_of_type(CXType type) { return clang_getCString(clang_getTypeSpelling(type)); }

static bool has_variable_length(CXType type) {
  type = clang_getCanonicalType(type);
  if (type.kind == CXType_Pointer) return has_variable_length(clang_getPointeeType(type));
  return type.kind == CXType_VariableArray ||
         (is_array_type(type) && has_variable_length(clang_getArrayElementType(type)));
}

static bool can_be_written(const char *text) {
  return !strstr(text, "(unnamed") && !strstr(text, "(anonymous") && !strstr(text, "typeof");
}

static const char *spell_pointer(loop_study *study, CXType pointee, const char *variable) {
  return format("__typeof__(%s *)", spell_type(study, pointee, format("(*%s)", variable)));
}

static const char *name_for_unnamed(CXCursor declared) {
  return format("teff_unnamed_%u", clang_hashCursor(declared));
}

const char *spell_type(loop_study *study, CXType type, const char *variable) {
  const CXType canonical = clang_getCanonicalType(type);
  const char *text = text_of_type(can_be_written(text_of_type(type)) ? type : canonical);
  if (!has_variable_length(type) && can_be_written(text)) return format("__typeof__(%s)", text);
  if (canonical.kind != CXType_Pointer && !is_array_type(canonical)) {
    const CXCursor declared = clang_getTypeDeclaration(canonical);
    if (clang_getCursorKind(clang_getCursorLexicalParent(declared)) != CXCursor_FunctionDecl)
      object(study, NULL, format("uses '%s', whose type has no name", variable),
             "give the struct, union or enum a tag");
    return name_for_unnamed(declared);
  }
  if (canonical.kind == CXType_Pointer)
    return spell_pointer(study, clang_getPointeeType(canonical), variable);
  const char *row = format("(*%s)", variable),
             *element = spell_type(study, clang_getArrayElementType(canonical), row);
  if (canonical.kind == CXType_IncompleteArray) return format("__typeof__(%s[])", element);
  if (canonical.kind == CXType_ConstantArray)
    return format("__typeof__(%s[%lld])", element, clang_getArraySize(canonical));
  ADD(&study->facts->extents, format("sizeof %s ? sizeof %s / sizeof %s : 1", row, variable, row));
  return format("__typeof__(%s[teff_captured->teff_extent_%zu])", element, study->facts->extents.count - 1);
}

/* libclang gives a parameter's type as it was written. */
const char *spell_variable_type(loop_study *study, const capture *variable) {
  const CXType type = variable->declared_type, canonical = clang_getCanonicalType(type);
  if (clang_getCursorKind(clang_getCursorLexicalParent(variable->declaration)) == CXCursor_TranslationUnit)
    return format("__typeof__(%s)", variable->name);
  if (clang_getCursorKind(variable->declaration) != CXCursor_ParmDecl)
    return spell_type(study, type, variable->name);
  if (is_array_type(canonical))
    return spell_pointer(study, clang_getArrayElementType(is_array_type(type) ? type : canonical),
                         variable->name);
  return (canonical.kind == CXType_FunctionProto || canonical.kind == CXType_FunctionNoProto
              ? spell_pointer
              : spell_type)(study, type, variable->name);
}

const char *spell_number(CXType type) {
  type = clang_getUnqualifiedType(clang_getCanonicalType(type));
  if (type.kind == CXType_Enum)
    return spell_number(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
  return (type.kind >= CXType_Bool && type.kind <= CXType_LongDouble) || type.kind == CXType_Complex
             ? text_of_type(type)
             : NULL;
}

static bool is_local_variable(CXCursor declared) {
  const enum CXCursorKind kind = clang_getCursorKind(declared);
  return (kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl) &&
         clang_getCursorKind(clang_getCursorLexicalParent(declared)) != CXCursor_TranslationUnit;
}

static bool names_local_variable(CXCursor cursor) {
  if (clang_getCursorKind(cursor) == CXCursor_DeclRefExpr)
    return is_local_variable(clang_getCursorReferenced(cursor));
  const cursor_list children = children_of(cursor);
  for (size_t i = 0; i < children.count; i++)
    if (names_local_variable(children.item[i])) return true;
  return false;
}

/* What depends on a variable is written from its type, and all else as the user wrote it. */
void repeat_declaration(loop_study *study, CXCursor statement) {
  const cursor_list parts = children_of(statement);
  word_list *repeated = &study->facts->declarations;
  bool has_variable = names_local_variable(statement);
  for (size_t i = 0; i < parts.count; i++)
    has_variable |= clang_getCursorKind(parts.item[i]) == CXCursor_VarDecl;
  if (!has_variable) ADD(repeated, text_of(tokens_of(study->file, statement)));
  for (size_t i = 0; has_variable && i < parts.count; i++) {
    const CXCursor part = parts.item[i];
    const char *name = spelling_of(part);
    if (clang_getCursorKind(part) == CXCursor_TypedefDecl && mentions(study->body, name)) {
      ADD(repeated,
          format("typedef %s %s;",
                 spell_type(study, clang_getTypedefDeclUnderlyingType(part), format("(*(%s *)0)", name)),
                 name));
    } else if (clang_getCursorKind(part) == CXCursor_FunctionDecl) {
      ADD(repeated, format("extern %s %s;", spell_type(study, clang_getCursorType(part), name), name));
    } else if (clang_getCursorKind(part) <= CXCursor_EnumDecl && !names_local_variable(part)) {
      token_span text = tokens_of(study->file, part);
      while (is_word(text.end, "__attribute__")) text.end = after_group(text.end + 1);
      ADD(repeated, format("typedef %s %s;", text_of(text), name_for_unnamed(part)));
    }
  }
}
