/* teff-compiler, the only program of Teff's that holds LLVM. teffcc runs it at the link, and libteff while a
 * program runs. */
#include "compiler/compose/request.h"
#include "compiler/link/link.h"
#include <signal.h>
#include <stdlib.h>

int main(int count, char **words) {
  /* A limit on the size of files must only keep an entry from the cache. */
  signal(SIGXFSZ, SIG_IGN);
  if (count == 2 && matches(words[1], "specialize prepare")) answer_request(equal(words[1], "prepare"));
  if (count == 4 && matches(words[1], "link link-for-cpu"))
    return link_kernels(words[2], words[3], equal(words[1], "link")) ? EXIT_SUCCESS : EXIT_FAILURE;
  fputs("teffcc and libteff run this program, as:\n"
        "  teff-compiler link|link-for-cpu PROGRAM HEADER\n"
        "  teff-compiler specialize <REQUEST >IMAGE\n"
        "  teff-compiler prepare <REQUEST\n",
        stderr);
  return EXIT_FAILURE;
}
