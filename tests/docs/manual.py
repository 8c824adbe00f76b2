"""The manual's C compiles, its programs print what it says, and its reference and links are whole.

README.md is always tested. A page under docs/ opts in with one of these lines:
    <!-- tested: all -->         every C block
    <!-- tested: programs -->    only the blocks that have a main
A program must succeed, and print what the next block holds if that is marked `text`. The other C blocks of a page
compile together, at file scope. One of these lines can stand right before a block:
    <!-- statements -->                 the block is a function's body
    <!-- statements: parameters -->     of a function with these parameters
    <!-- not tested: reason -->
"""

from support import *

PAGES = [*SOURCE.glob("README.md"), *sorted(SOURCE.glob("docs/*.md"))]
WARNINGS = "-Wall -Wextra -Werror" + ("" if HAS_GPU_SUPPORT else " -Wno-unknown-pragmas")
PRELUDE = "".join(f"#include <{name}.h>\n" for name in ["math", "stdio", "stdlib"])
BLOCK = re.compile(r"(?m)^(?:<!-- (?P<note>.*?) *-->\n)?```(?P<language>\w*)\n(?P<text>(?s:.*?))^```$")


def c_blocks(page):
    """Gives the note, the text with its place in the page, and the expected output of each block that is tested."""
    whole = page.read_text()
    chosen = re.search(r"<!-- tested: (all|programs) -->", whole)
    scope = chosen[1] if chosen else "all" if page.name == "README.md" else None
    blocks = list(BLOCK.finditer(whole))
    for block, following in zip(blocks, [*blocks[1:], None]):
        note = block["note"] or ""
        if block["language"] != "c" or not scope or note.startswith("not tested"):
            continue
        if scope == "all" or is_program(block["text"]):
            line = whole.count("\n", 0, block.start("text")) + 1
            output = following["text"] if following and following["language"] == "text" else None
            yield note, f'#line {line} "{page}"\n{block["text"]}', output


def is_program(text):
    return "int main(" in text


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(TeffccTest):
    def test_programs(self):
        programs = [(page, *block) for page in PAGES for block in c_blocks(page) if is_program(block[1])]
        self.assertIn("tutorial.md", [page.name for page, *_ in programs])
        for page, _, text, output in programs:
            with self.subTest(text.split("\n")[0]):
                self.here.write("program.c", text)
                self.here.teffcc(f"-O2 {WARNINGS} program.c")
                for backend in "serial", "threads", "debug", "":
                    printed = self.here.run("./a.out", TEFF_BACKEND=backend, TEFF_LEAKS="1")
                    self.assertNotIn("is not released", printed)
                    if output is not None:
                        self.assertEqual(printed, output)

    def test_fragments(self):
        for page in PAGES:
            parts = [(note, text) for note, text, _ in c_blocks(page) if not is_program(text)]
            # A page that shows its includes must show all that it needs of Teff.
            source = PRELUDE if parts and "#include <teff" in parts[0][1] else PRELUDE + "#include <teff.h>\n"
            for number, (note, text) in enumerate(parts):
                parameters = note.partition(":")[2] or "void"
                source += f"void part{number}({parameters}) {{\n{text}}}\n" if note.startswith("statements") else text
            if parts:
                with self.subTest(page.name):
                    self.here.write("fragments.c", source)
                    self.here.teffcc(f"{WARNINGS} -Wno-unused -c fragments.c")

    def test_the_reference_lists_every_call_and_no_other(self):
        headers = "".join(header.read_text() for header in SOURCE.glob("include/teff/*.h"))
        macros = re.findall(r"(?m)^#define (teff_\w+|TEFF_[A-Z_]+\b(?=[( ]))", headers)
        functions = re.findall(r"(?m)^(?:TEFF_API_|TEFF_INLINE_|static inline) [^(;]*?(teff_\w+)\(", headers)
        # The reference has one rule for the untyped forms.
        public = {name for name in macros + functions if not re.search(r"_$|^teff_any_", name)}
        listed = set(re.findall(r"\w+", (SOURCE / "docs" / "reference.md").read_text()))
        self.assertEqual(public - listed, set())
        gone = {name for name in listed if re.fullmatch(r"teff_\w+(?<!_x)", name) and name not in headers}
        self.assertEqual(gone, set())

    def test_the_guarantees_name_tests_that_exist(self):
        sources = "".join(path.read_text() for kind in ("c", "py") for path in SOURCE.glob(f"tests/**/*.{kind}"))
        tests = set(re.findall(r"(?:DEFINE_TEST\(|def )(\w+)", sources))
        rows = re.findall(r"(?m)^\|.*\|([^|]*`[^|]*)\|$", (SOURCE / "docs" / "guarantees.md").read_text())
        named = {name for last_cell in rows for name in re.findall(r"`([\w./-]+)`", last_cell)}
        self.assertIn("bad_ranges", named)
        self.assertEqual({name for name in named - tests if not (SOURCE / name).exists()}, set())

    def test_links(self):
        broken = []
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", re.sub(r"`.*?`", "", BLOCK.sub("", page.read_text()))):
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{page.name}: {path}#{anchor}")
        self.assertEqual(broken, [])


main()
