#include "compiler/front/loops/syntax.h"
#include <string.h>

static bool is_variable(token_span span, const loop_header *loop) {
  span = without_brackets(span);
  return span.first + 1 == span.end && equal(span.first->text, loop->variable->text);
}

/* Operators that bind less tightly than a comparison or a sum. */
static bool has_looser_operator(token_span span, const char *operators) {
  for (; (span.first = find_outside_brackets(span, operators)) < span.end; span.first++)
    if (!is_word(span.first, "&") || is_operator(span.first, "&&") || is_word_part(*span.first[-1].text) ||
        is_word(span.first - 1, "]"))
      return true;
  return false;
}

static bool read_start(loop_header *loop) {
  const token *assignment = find_outside_brackets(loop->start, "=");
  if (assignment == loop->start.end || assignment == loop->start.first ||
      find_outside_brackets(loop->start, ",") < loop->start.end)
    return false;
  const token_span left = without_brackets((token_span){loop->start.first, assignment});
  loop->declares = left.first + 1 < left.end;
  /* A pointer to rows is declared as in `double (*row)[3]`. */
  const token *last = find_outside_brackets(left, "[");
  for (loop->variable = last - 1; loop->variable > left.first && is_word(loop->variable, ")");)
    loop->variable--;
  return is_name(loop->variable) && !is_member(loop->variable) &&
         (!loop->declares || (is_name(left.first) && left.first < loop->variable));
}

static bool read_test(token_span test, loop_header *loop) {
  static const char *const relations[][2] = {
      {"<=", ">="}, {">=", "<="}, {"!=", "!="}, {"<", ">"}, {">", "<"}};
  test = without_brackets(test);
  if (has_looser_operator(test, "& | ^ ? ,")) return false;
  size_t found = 0;
  for (const token *next = test.first; next < test.end; next = after_group(next)) {
    if (is_operator(next, "==")) return false;
    if (is_operator(next, "<<") || is_operator(next, ">>") || is_operator(next, "->")) {
      next++;
      continue;
    }
    size_t k = 0;
    while (k < COUNT_OF(relations) && !is_operator(next, relations[k][0])) k++;
    if (k == COUNT_OF(relations)) continue;
    const token_span left = {test.first, next}, right = {next + strlen(relations[k][0]), test.end};
    const bool is_left = is_variable(left, loop);
    if (found++ || (!is_left && !is_variable(right, loop))) return false;
    loop->limit = is_left ? right : left;
    loop->relation = relations[k][!is_left];
  }
  return found && !mentions(loop->limit, loop->variable->text);
}

/* The amount must not depend on the variable, and `i = i + 1 << 2` has none. */
static bool is_amount(token_span amount, const loop_header *loop, bool is_term) {
  for (const token *next = amount.first; is_term && next < amount.end; next = after_group(next))
    if (is_word(next, "< > =") && !is_member(next + 1)) return false;
  return amount.first < amount.end && !mentions(amount, loop->variable->text) &&
         !has_looser_operator(amount, is_term ? "& | ^ ? ," : ",");
}

static bool read_step(loop_header *loop) {
  const token_span step = without_brackets(loop->step);
  if (step.end - step.first < 3) return false;
  for (int is_after = 0; is_after < 2; is_after++) {
    const token *sign = is_after ? step.end - 2 : step.first;
    if ((is_operator(sign, "++") || is_operator(sign, "--")) &&
        is_variable(is_after ? (token_span){step.first, sign} : (token_span){sign + 2, step.end}, loop))
      return (loop->unit_step = *sign->text == '+' ? 1 : -1);
  }
  const token *sign = after_group(step.first);
  if (!is_variable((token_span){step.first, sign}, loop)) return false;
  token_span amount = {sign + 2, step.end};
  const bool is_term = is_word(sign, "=");
  if (is_term) {
    const token_span sum = without_brackets((token_span){sign + 1, step.end});
    const bool leads = is_variable((token_span){sum.first, after_group(sum.first)}, loop);
    sign = leads ? after_group(sum.first) : sum.end - 2;
    amount = leads ? (token_span){sign + 1, sum.end} : (token_span){sum.first, sign};
    if (!leads && !(is_word(sign, "+") && is_variable((token_span){sign + 1, sum.end}, loop))) return false;
  }
  if (!is_word(sign, "+ -") || (!is_term && !is_word(sign + 1, "=")) || !is_amount(amount, loop, is_term))
    return false;
  if (equal(text_of(amount), "1")) loop->unit_step = *sign->text == '+' ? 1 : -1;
  return true;
}

obstacle read_header(const token *keyword, loop_header *found) {
  if (!is_word(keyword, "for") || !is_word(keyword + 1, "("))
    return (obstacle){"does not start with 'for'", "put the directive directly before a for loop",
                      keyword->file ? keyword : NULL};
  const token *close = after_group(keyword + 1) - 1,
              *first = find_outside_brackets((token_span){keyword + 2, close}, ";"),
              *second = find_outside_brackets((token_span){first + 1, close}, ";"), *end = close + 1;
  for (const char *stop = statement_end(end->at); *end->text && end->at < stop;) end++;
  *found = (loop_header){.keyword = keyword,
                         .start = {keyword + 2, first},
                         .step = {second + 1, close},
                         .body = {close + 1, end}};
  if (second == close || !read_start(found))
    return (obstacle){"does not start by setting one variable", "write its start as in 'int i = 0'", keyword};
  if (!read_test((token_span){first + 1, second}, found))
    return (obstacle){
        format("has a test that is more than a comparison of '%s' with a limit", found->variable->text),
        "write the test as in 'i < n', and test anything else in the body", keyword};
  if (!read_step(found))
    return (obstacle){format("does more in its step than add a fixed amount to '%s'", found->variable->text),
                      "write the step as in 'i++' or 'i += 2', and work out other variables in the body",
                      keyword};
  return (obstacle){0};
}
