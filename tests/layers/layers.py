"""The source tree keeps to its layers, and each kind of violation is found when it is planted in a copy."""

import unittest
from pathlib import Path

import rules
from check import read_tree, violations

TREE = read_tree(Path(__file__).resolve().parents[2])


class Layers(unittest.TestCase):
    maxDiff = None

    def assert_found(self, path, text, words):
        found = [one for one in violations({**TREE, path: text}) if one.startswith(path)]
        self.assertEqual(len(found), 1, found)
        self.assertIn(words, found[0])

    def test_the_tree_keeps_to_the_rules(self):
        self.assertEqual(violations(TREE), [])

    def test_every_exception_is_still_needed(self):
        for folder, header in rules.EXCEPTIONS.items():
            line = f'#include "{header.removeprefix("src/")}"'
            self.assertTrue(any(line in text for path, text in TREE.items() if path.startswith(folder)), header)

    def test_an_upward_include_is_found_however_it_is_spelled(self):
        for name in ('"graph/graph.h"', '"../graph/graph.h"', "<graph/graph.h>"):
            self.assert_found("src/core/planted.c", f"#include {name}\n", "may not include src/graph/graph.h")
        self.assert_found("src/core/planted.c", '#include "graph.h"\n', "neither beside it nor")

    def test_an_exception_covers_one_header(self):
        self.assert_found("src/core/planted.c", '#include "tools/listener.h"\n', "may not include")

    def test_the_compiler_stays_apart_from_the_runtime(self):
        self.assert_found("src/compiler/ir/planted.c", '#include "core/runtime.h"\n', "may not include")
        self.assert_found("src/teffcc/planted.c", '#include "compiler/ir/ir.h"\n', "may not include")

    def test_the_detail_headers_have_layers_too(self):
        self.assert_found("include/teff/detail/gpu/planted.h", '#include "../cpu/kernel.h"\n', "may not include")

    def test_an_upward_call_through_a_public_header_is_found(self):
        for call in ("teff_any_copy(a, b)", "teff_copy(a, b)"):
            self.assert_found("src/core/planted.c", f"static void f(void) {{ {call}; }}\n", "above it in src/copy")

    def test_a_new_folder_is_found(self):
        for folder in ("src/planted", "src/core/planted", "include/teff/detail/planted"):
            self.assert_found(f"{folder}/empty.h", "", "no row")

    def test_a_kernel_in_the_core_is_found(self):
        for macro in ("TEFF_KERNEL", "TEFF_HOST_KERNEL", "TEFF_TEAM_KERNEL"):
            self.assert_found("src/core/planted.c", f"{macro}(nothing, (i)) {{}}\n", "defines a kernel")

    def test_llvm_outside_the_compiler_is_found(self):
        for name in ("llvm-c/Core.h", "clang-c/Index.h"):
            self.assert_found("src/teffcc/planted.c", f"#include <{name}>\n", "only src/compiler may")

    def test_a_driver_outside_its_folder_is_found(self):
        self.assert_found("src/backend/gpu/planted.c", "#include <cuda.h>\n", "only src/backend/gpu/cuda may")
        self.assert_found("src/backend/gpu/cuda/planted.c", "#include <hip/hip_runtime.h>\n", "gpu/hip may")


if __name__ == "__main__":
    unittest.main()
