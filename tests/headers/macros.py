"""No ordinary name that a program gives to a macro breaks Teff, whether before its headers or after them."""

from support import *

HEADERS = "".join(f"#include <teff{name}.h>\n" for name in
                  ["", "/algorithm", "/bitset", "/dlpack", "/list", "/map", "/sort"])
PROGRAM = (Path(__file__).parent / "every_macro.inc").read_text()
KEYWORDS = set("""auto break case char const continue default defined do double else enum extern float for goto if
    inline int long register restrict return short signed sizeof static struct switch typedef union unsigned void
    volatile while offsetof NULL""".split())

# A program cannot both write these and define them, so the test writes them through their pasted forms.
PASTED = {"MY_VALUE": "value", "MY_IN": "in", "MY_VIEW": "view", "MY_VIEWS": "views", "MY_BUNDLE": "bundle",
          "MY_SCATTER": "scatter", "MY_SCAN": "scan", "MY_SCRATCH": "scratch", "MY_MAX": "max"}
# TEFF_ELEMENT and TEFF_MAP declare members of these names, and the located and compensated operations use them.
MEMBERS = {"data", "extent", "stride", "origin", "value", "index", "sum", "error"}


def words_of(text):
    return set(re.findall(r"\b[A-Za-z]\w*", re.sub(r'(?s)/\*.*?\*/|"(?:\\.|[^"\\])*"', " ", text)))


def ordinary_names():
    """Every name in the headers, and some that are not yet."""
    names = words_of("".join(path.read_text() for path in SOURCE.glob("include/**/*.h")))
    names |= {"real", "REAL", "N", "n", "PI", "I", "pi", "length"}
    system = r"teff_|TEFF_|U?INT\d+_|MPI_|CFI_|DL[A-Z]|.*_$|.*_t$"
    return {name for name in names if not re.match(system, name)} - KEYWORDS


def with_roles_renamed(text):
    """Gives each role and operation in PASTED a second name, which the program then uses."""
    names = "".join(f"#define TEFF_{kind}_{alias} TEFF_{kind}_{name}\n" for alias, name in PASTED.items()
                    for kind in ("ROLE", "FIELD", "OP"))
    return f"{names}#define teff_scatter_MY_MAX_ teff_scatter_max_\n{text}"


class Macros(TeffccTest):
    def check(self, names, *flags):
        definitions = "".join(f"#define {name} (7 + [)\n" for name in sorted(names - words_of(self.program)))
        undisturbed = "".join(f"#ifndef {name}\n#error {name} is lost\n#endif\n" for name in ("real", "at"))
        passes = [["gcc", "-O2", "-DTEFF_UNIT_=my_unit"], ["gcc", "-O0"]]
        passes += [[CLANG, "-O2"], [CLANG, "-DTEFF_DEVICE_PASS", "-DTEFF_UNIT_=my_unit"]] if CLANG else []
        for place, text in ("before", definitions + HEADERS), ("after", HEADERS + definitions):
            self.here.write("main.c", text + undisturbed + with_roles_renamed(self.program))
            for command in passes:
                with self.subTest(place, command=command):
                    self.here.run(*command, f"-I{PREFIX}/include", "-fsyntax-only", *flags, "main.c")

    def test_any_name_but_those_of_public_members(self):
        self.program = PROGRAM
        self.check(ordinary_names() - MEMBERS)

    def test_those_too_if_no_type_is_declared(self):
        self.program = re.sub(r"(?s)#ifndef MY_WITHOUT_TYPES.*?#endif", "", PROGRAM)
        self.check(ordinary_names())

    def test_a_program_with_common_macros_runs(self):
        self.here.write("main.c", "#define real double\n#define size 4\n#define stride 1\n#define data x\n" + program(
            before="#define at teff_at\n#define max(a, b) ((a) > (b) ? (a) : (b))\n#define end }\n"
                   "real helper(real data) { return max(2 * data, size - 4 * stride); end"))
        self.here.teffcc("-O2 main.c")
        self.assert_works()


main()
