#include "compiler/front/teff_front.h"

static word_list options_in(int count, char **words) {
  word_list options = {0};
  for (int i = 0; i < count; i++) ADD(&options, words[i]);
  return options;
}

int main(int count, char **words) {
  if (count >= 3 && matches(words[1], "outline outline-with-openmp"))
    return !outline_loops(words[2], !equal(words[1], "outline"), options_in(count - 3, words + 3));
  if (count == 4 && equal(words[1], "prune"))
    prune(words[2], words[3]);
  else if (count == 4 && equal(words[1], "members"))
    print_member_notes(words[2], words[3]);
  else
    fail("teff-front is a part of teffcc, which runs it when a file needs it");
  finish_file(stdout, "the standard output");
  return 0;
}
