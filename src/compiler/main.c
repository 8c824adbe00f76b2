/* teff-compiler, the only program of Teff's that holds LLVM. teffcc runs it at the link, and libteff while a
 * program runs. */
#include "compiler/compose/request.h"
#include "compiler/link/link.h"
#include <signal.h>
#include <stdlib.h>

int main(int count, char **words) {
  /* A limit on the size of files must only keep an entry from the cache. */
  signal(SIGXFSZ, SIG_IGN);
  if (count == 2 && equal(words[1], "specialize")) answer_request();
  if (count == 4 && equal(words[1], "link"))
    return link_kernels(words[2], words[3]) ? EXIT_SUCCESS : EXIT_FAILURE;
  fputs("teffcc and libteff run this program, as:\n"
        "  teff-compiler link PROGRAM HEADER\n"
        "  teff-compiler specialize <REQUEST >IMAGE\n",
        stderr);
  return EXIT_FAILURE;
}
