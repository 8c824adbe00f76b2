"""The device pass sees the headers, macros and dialect of the compiler that is really run."""

from support import *

COMPILERS = [name for name in ("gcc", CLANG) if name]


@needs_gpu_support
class Wrappers(TeffccTest):
    def build(self, compiler, before, after, options, checks):
        """The checks are part of the kernel, so the link is refused if clang alone fails them."""
        self.here.write("bin/cc", f'#!/bin/sh\nexec {compiler} {before} "$@" {after}\n')
        (self.here.path / "bin" / "cc").chmod(0o755)
        self.here.write("main.c", program(body=f"\n{checks}\n*y = helper((double)i);"))
        self.here.teffcc(f"{options} main.c", TEFF_CC=str(self.here.path / "bin" / "cc"))
        self.assert_works()

    def test_folders_keep_their_order(self):
        for number, folder in enumerate(["first place", "user", "last", "system", "after", "quoted"]):
            for name in range(number + 1):
                self.here.write(f"{folder}/h{name}.h", f'_Static_assert({name} == {number}, "");\n')
        checks = "".join(f"#include <h{name}.h>\n" for name in range(5)) + '#include "h5.h"'
        for compiler in COMPILERS:
            with self.subTest(compiler):
                self.build(compiler, "-I'first place' -idirafter after", "-Ilast -isystem system -iquote quoted", "-Iuser", checks)

    def test_macros_and_forced_headers(self):
        self.here.write("site.h", '#include "inner.h"\n')
        self.here.write("inner.h", "enum { FROM_SITE = 1 };\n")
        for compiler in COMPILERS:
            with self.subTest(compiler):
                self.build(compiler, """'-DTEXT="a b"' '-DTWICE(x)=(2 * x)' -DEMPTY= -DGONE -include site.h""", "-DLAST=2", "-UGONE",
                           '#ifdef GONE\n#error\n#endif\n_Static_assert(sizeof TEXT == TWICE(LAST) EMPTY && FROM_SITE, "");')

    def test_dialect(self):
        for compiler in COMPILERS:
            with self.subTest(compiler):
                self.build(compiler, "-std=gnu2x -funsigned-char", "", "",
                           '_Static_assert(__STDC_VERSION__ > 201710 && (char)-1 > 0, "");')
                self.build(compiler, "-std=gnu2x", "", "-std=c11", '_Static_assert(__STDC_VERSION__ == 201112 && __STRICT_ANSI__, "");')

    def test_a_sysroot_hides_the_systems_headers(self):
        (self.here.path / "root/usr/include").mkdir(parents=True)
        for entry in Path("/usr/include").iterdir():
            if entry.name != "elf.h":
                (self.here.path / "root/usr/include" / entry.name).symlink_to(entry)
        self.here.write("root/usr/include/only_here.h", "")
        self.build("gcc", "-isysroot root", "", "", "#include <only_here.h>\n#if __has_include(<elf.h>)\n#error\n#endif")


main()
