/* What is known of a loop that becomes a kernel.
 *
 * libclang reads one preprocessed text of the file. The texts that the two compilers will compile differ from
 * it and from each other, in what the system's macros expand to. So all is said here in names, not in
 * positions. */
#ifndef COMPILER_FRONT_LOOPS_LOOP_H
#define COMPILER_FRONT_LOOPS_LOOP_H

#include "compiler/front/loops/syntax.h"
#include <clang-c/Index.h>

enum {
  IS_READ = 1,
  IS_ASSIGNED = 2,
  IS_UPDATED_ATOMICALLY = 4,
  MAY_CHANGE = 8 /* its address is handed on */
};

typedef enum {
  AS_CONSTANT, /* a const integer whose value is known */
  AS_NUMBER,   /* the kernel gets a copy, as it does of the next two */
  AS_POINTER,
  AS_STRUCT,
  BY_ADDRESS,
  AS_OWN, /* each iteration has its own, with no value at first */
  AS_INDEX,
  AS_RESULT,
  AS_SECTION,
  AS_VIEW
} passing;

/* A variable from outside the loop that its body names, or an expression that gives a view. */
typedef struct {
  const char *name;
  word_list words; /* its tokens */
  CXCursor declaration;
  CXType declared_type;
  unsigned uses;
  const token *first_change;
  const token **references;
  size_t reference_count;

  passing how;
  listed_variable clause;
  const char *type; /* as a type name for the body. For a view, that of its span */
  const char
      *stored; /* the type in which it or its elements are passed, or a constant's value or a view's role */
  long long size, alignment;
  bool is_array, is_complete;
  bool
      *is_meant; /* if the body uses the name for other things too: for each occurrence, whether it is this */
  size_t occurrence_count;
} capture;

typedef struct {
  const loop_site *site;
  const char *name, *function;
  loop_clauses clauses;
  size_t rank;
  capture *captures; /* the loops' own variables come first */
  size_t capture_count;
  word_list declarations; /* of the function's own types, which the body needs again */
  word_list extents;      /* expressions for the lengths of variable-length arrays */
  bool has_views, counts_with_ints;
} loop_facts;

/* While a loop is being studied. */
typedef struct {
  loop_facts *facts;
  const loop_text *file;
  CXTranslationUnit unit;
  loop_header levels[MOST_LEVELS];
  token_span body;
  word_list inner_indices; /* of collapsed loops that stay in the body */
  obstacle problem;
} loop_study;

/* Keeps the first. */
void object(loop_study *study, const token *place, const char *reason, const char *cure);

/* study.c */
obstacle study_loop(const loop_text *file, CXTranslationUnit unit, loop_facts *facts);

/* Reads the headers of the loops that are the kernel's indices, and gives their number. */
size_t read_levels(const token *keyword, size_t most, loop_header *levels);

/* cursors.c */
typedef struct {
  CXCursor *item;
  size_t count;
} cursor_list;
cursor_list children_of(CXCursor parent);
token_span tokens_of(const loop_text *file, CXCursor cursor);
const char *spelling_of(CXCursor cursor);
CXType canonical_type(CXCursor cursor);
bool is_array_type(CXType canonical);

/* types.c: the variable is an expression that the loop's place can evaluate. */
const char *spell_type(loop_study *study, CXType type, const char *variable);
const char *spell_variable_type(loop_study *study, const capture *variable);
/* NULL if it is no arithmetic type. */
const char *spell_number(CXType type);
void repeat_declaration(loop_study *study, CXCursor statement);

/* uses.c: lists the captures and their uses, and objects to jumps and statements that cannot move. */
void find_uses(loop_study *study, CXCursor body);
capture *capture_of(loop_study *study, CXCursor declared);

/* passing.c */
void choose_passing(loop_study *study);

/* Whether the capture's tokens stand here. */
bool occurs_at(const capture *one, const token *place);

/* rewriting.c: `loops` has the facts for each site of `file`, or NULL. */
void write_rewritten(FILE *out, const loop_text *file, const loop_facts *const *loops, bool is_host);

/* iteration.c: the struct of a loop's values, and the function for one iteration. */
void write_captures(FILE *out, const loop_facts *loop);
void write_iteration(FILE *out, const loop_facts *loop, const loop_header *levels, bool is_host);
bool is_index_itself(const loop_facts *loop, const capture *index, const loop_header *level);
bool can_rewrite(const loop_facts *loop, const loop_site *site);

/* launch.c: the statements that stand in the loop's place, and the kernel, which is yet to be preprocessed.
 */
void write_launch(FILE *out, const loop_facts *loop, const loop_header *levels);
void write_kernel(FILE *out, const loop_facts *loop);

static inline bool is_role(const capture *one) { return one->how >= AS_RESULT; }

#define EACH_CAPTURE(one, loop) \
  for (capture *one = (loop)->captures; one < (loop)->captures + (loop)->capture_count; one++)

#endif
