"""The stamp that ties a program to its libteff follows every header by itself."""

from support import *

PROJECT = "cmake_minimum_required(VERSION 3.21)\nproject(Headers NONE)\ninclude({}/cmake/Headers.cmake)\n"
VIEWS_ONLY = '#include <teff.h>\nint main(void) { return teff_new(int, "x", 3).extent[0] != 3; }\n'


def stamp_in(prefix):
    return re.search(r"0x(\w+)", (prefix / "include/teff/detail/abi/stamp.h").read_text())[1]


class Stamp(TeffccTest):
    def stamp_after(self, header, old, new):
        path = self.here.path / "include/teff" / header
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new, 1))
        self.here.run("cmake", "--build", "build")
        return stamp_in(self.here.path / "build")

    def test_a_build_renews_it_after_any_change_but_a_comments(self):
        shutil.copytree(SOURCE / "include", self.here.path / "include")
        self.here.write("CMakeLists.txt", PROJECT.format(SOURCE))
        self.here.run("cmake", "-S", ".", "-B", "build")
        stamps = [stamp_in(PREFIX)]
        self.assertEqual(self.stamp_after("range.h", "/* The index", "\n/* An index"), stamps[0])
        for header, old, new in [("range.h", "int rank;", "int rank, added;"),
                                 ("element.h", "uint64_t generation;", "uint32_t generation;"),
                                 ("detail/lib/hash_table.h", "typedef struct {", "typedef struct { char added;")]:
            stamps.append(self.stamp_after(header, old, new))
        self.assertEqual(len(set(stamps)), len(stamps))

    def test_a_program_with_no_kernel_is_refused_by_another_library(self):
        self.here.write("main.c", VIEWS_ONLY)
        self.here.teffcc("--teff-cpu-only main.c")
        self.here.run("./a.out")
        library = next(PREFIX.glob("lib/libteff.so.*.*.*"))
        version = f"TEFF_ABI_{stamp_in(PREFIX)}"
        other = library.read_bytes().replace(version.encode(), b"TEFF_ABI_unknown")
        (self.here.path / library.stem).write_bytes(other)
        self.assertIn(version, self.here.run("./a.out", fails=True, LD_LIBRARY_PATH=str(self.here.path)))


main()
