"""Finds where a source tree breaks the rules in rules.py. A tree maps each C file's path to its text."""

import posixpath
import re

import rules

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.S)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.M)
KERNEL = re.compile(r"\bTEFF_(?:\w+_)?KERNEL\s*\(|#\s*pragma\s+teff\b")
DEFINITION = re.compile(r"^(\w[\w *]*?)\b(\w+)\([^;{}]*\)\s*\{", re.M)
CALL = re.compile(r"(?<![\w.])(?<!->)(\w+)\(")


def read_tree(root):
    paths = [path for top in ("src", "include") for path in (root / top).rglob("*") if path.suffix in (".c", ".h")]
    return {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in sorted(paths)}


def without_comments(text):
    return COMMENT_OR_LITERAL.sub(lambda found: " " if found[0].startswith("/") else found[0], text)


def only_code(text):
    return COMMENT_OR_LITERAL.sub(" ", text)


def is_public(path):
    return posixpath.dirname(path) in ("include", "include/teff")


def is_within(path, folder):
    return path.startswith(folder + "/")


def find_header(tree, path, delimiter, name):
    roots = [posixpath.dirname(path)] * (delimiter == '"') + ["src", "include"]
    candidates = (posixpath.normpath(posixpath.join(root, name)) for root in roots)
    return next((candidate for candidate in candidates if candidate in tree), None)


def check_includes(tree, path):
    folder = posixpath.dirname(path)
    for delimiter, name in INCLUDE.findall(without_comments(tree[path])):
        header = find_header(tree, path, delimiter, name)
        if header:
            allowed = posixpath.dirname(header) in (folder, *rules.MAY_INCLUDE[folder])
            if not (allowed or is_public(header) or header == rules.EXCEPTIONS.get(folder)):
                yield f"{path} may not include {header}"
            continue
        owners = [owner for pattern, owner in rules.CONFINED_HEADERS.items() if re.match(pattern, name)]
        if owners and not is_within(path, owners[0]):
            yield f"{path} includes {name}, which only {owners[0]} may"
        if not owners and delimiter == '"' and name not in rules.GENERATED_HEADERS:
            yield f"{path} includes {name}, which is neither beside it nor named from src/"


def functions_in(code, static):
    return {name for head, name in DEFINITION.findall(code) if ("static" in head.split()) == static}


def check_calls(tree):
    """A public header declares functions of every layer, so includes alone would not show each upward call."""
    library = {
        path: only_code(text)
        for path, text in tree.items()
        if is_within(path, "src") and not any(is_within(path, program) for program in rules.PROGRAMS)
    }
    homes = {}
    for path, code in library.items():
        for name in functions_in(code, static=False) if path.endswith(".c") else ():
            # The macro teff_copy stands for the function teff_any_copy, and so on.
            homes[name] = homes[name.replace("teff_any_", "teff_")] = posixpath.dirname(path)
    for path, code in library.items():
        folder = posixpath.dirname(path)
        hooks = set(CALL.findall(library.get(rules.EXCEPTIONS.get(folder), "")))
        called = set(CALL.findall(code)) if path.endswith(".c") else set()
        for name in sorted(called - hooks - functions_in(code, static=True)):
            home = homes.get(name, folder)
            if home != folder and folder in rules.MAY_INCLUDE.get(home, ()):
                yield f"{path} calls {name}, which is defined above it in {home}"


def violations(tree):
    found = []
    for path, text in tree.items():
        folder = posixpath.dirname(path)
        if folder in rules.MAY_INCLUDE:
            found += check_includes(tree, path)
        elif not is_public(path):
            found.append(f"{path} is in a folder that has no row in tests/layers/rules.py")
        if folder in rules.WITHOUT_KERNELS and KERNEL.search(only_code(text)):
            found.append(f"{path} defines a kernel")
    return found + list(check_calls(tree))
