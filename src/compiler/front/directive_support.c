/* The C that is appended to a file whose directives have been enabled. Its text is in the folder `host`. */
#include "compiler/front/directives.h"

#define EMBED(name)                                                                                        \
  __asm__(".pushsection .rodata\n" #name "_text: .incbin \"" TEFF_HOST_SOURCES "/" #name ".c\"\n.byte 0\n" \
          ".popsection");                                                                                  \
  extern __attribute__((visibility("hidden"))) const char name##_text[]
EMBED(critical);
EMBED(openmp_calls);
EMBED(libatomic_calls);

const char *directive_support(bool replaces_openmp, bool replaces_libatomic) {
  return format("\n# 1 \"<teffcc>\" 3\n%s%s%s", critical_text, replaces_openmp ? openmp_calls_text : "",
                replaces_libatomic ? libatomic_calls_text : "");
}
