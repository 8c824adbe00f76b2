#include "compiler/front/teff_front.h"

int main(int count, char **words) {
  if (count == 4 && equal(words[1], "prune"))
    prune(words[2], words[3]);
  else if (count == 4 && equal(words[1], "members"))
    print_member_notes(words[2], words[3]);
  else
    fail("teff-front is a part of teffcc, which runs it when a file needs it");
  finish_file(stdout, "the standard output");
  return 0;
}
