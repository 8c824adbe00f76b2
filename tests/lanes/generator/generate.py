#!/usr/bin/env python3
"""Writes the random kernels that random_kernels.c tests.

Kernel number N depends only on N, so `--seed N --count 1` gives it again alone.
"""

import argparse
import sys
from pathlib import Path

sys.dont_write_bytecode = True

from functions import Kernel  # noqa: E402


# An optimizer may move a guarded operation out of its guard, and the plain loops must raise no exception.
UNOPTIMIZED = ["#include <math.h>", "#include <teff.h>", "#ifdef __clang__", "#pragma clang optimize off", "#else",
               '#pragma GCC optimize("O0")', "#endif"]


def sources(kernels):
    header = '#include "random_kernels.h"'
    far = [header]
    launches = [header, "#define AT teff_at", "#define GRID(r, c) teff_at(grid, r, c)"]
    loops = [*UNOPTIMIZED, header, "#define AT(array, index) array[index]"]
    for kernel in kernels:
        launches += ["", kernel.loop_head() + ";"]
        for callee in kernel.far:
            far += callee.lines
            launches += [callee.head + ";"]
        for callee in kernel.near:
            launches += ["static", *callee.lines]
        for callee in kernel.far + kernel.near:
            loops += ["static", *callee.lines]
        launches += kernel.as_kernel()
        loops += kernel.as_loop()
    launches += ["", "const random_kernel random_kernels[] = {"]
    launches += [f'  {{"{k.name}", {k.rank}, launch_{k.name}, loop_{k.name}}},' for k in kernels] + ["  {0}};"]
    return {"callees.c": far, "kernels.c": launches, "loops.c": loops}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the C files go")
    parser.add_argument("--seed", type=int, default=0, help="the number of the first kernel")
    parser.add_argument("--count", type=int, default=24)
    options = parser.parse_args()
    if options.seed < 0 or options.count < 1:
        parser.error("the seed must be at least 0, and the count at least 1")
    options.folder.mkdir(parents=True, exist_ok=True)
    kernels = [Kernel(seed) for seed in range(options.seed, options.seed + options.count)]
    for name, lines in sources(kernels).items():
        (options.folder / name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
