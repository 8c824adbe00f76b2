"""The two programs that a command compares: their options, environments and lifetimes."""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
from pathlib import Path

from .program import Program, ProgramFailure

DEFAULT_PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bench"
KOKKOS_BACKEND = {"cpu": "openmp", "gpu": "cuda"}
TEFF_BACKEND = {"cpu": "threads", "gpu": "cuda"}
OTHER_RUNTIME = "kokkos on the other OpenMP runtime"
OTHER_SETTING = "teff with the setting"


def positive(kind):
    def number(text):
        if not 0 < kind(text) < float("inf"):
            raise argparse.ArgumentTypeError(f"{text} is not a positive number")
        return kind(text)

    return number


def setting(text):
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text} is not of the form NAME=VALUE")
    return name, value


def add_side_options(parser, rounds):
    add = parser.add_argument
    add("--rounds", type=positive(int), default=rounds, help=f"times to measure each row (default: {rounds})")
    add("--threads", type=positive(int), default=len(os.sched_getaffinity(0)), help="default: all processors")
    add("--teff-only", action="store_true", help="run no Kokkos")
    add("--backend", help="Teff's back end (default: threads or cuda)")
    add("--teff", type=Path, default=DEFAULT_PROGRAMS / "teff-bench", metavar="PROGRAM")
    add("--kokkos", type=Path, metavar="PROGRAM")
    add("--timeout", type=positive(float), default=20, help="seconds for one row and round (default: 20)")
    parser.set_defaults(against_setting=None, tuned_openmp=None, skip_absent=False, verbose=False)


def settle_sides(parser, options):
    """Fills in the defaults that depend on options.device, and refuses files that are missing."""
    options.backend = options.backend or TEFF_BACKEND[options.device]
    options.kokkos = options.kokkos or DEFAULT_PROGRAMS / f"kokkos-{KOKKOS_BACKEND[options.device]}"
    if not options.teff.is_file():
        parser.error(f"{options.teff} is missing; build Teff, or pass --teff")
    if options.against_setting:
        if options.teff_only or options.tuned_openmp:
            parser.error("--against-setting goes with neither --teff-only nor --tuned-openmp")
        name, value = options.against_setting
        if os.environ.get(name) == value:
            parser.error(f"{name}={value} is already in the environment, so both sides would have it")
    elif not options.teff_only and not options.kokkos.is_file():
        parser.error(f"{options.kokkos} is missing; build with -DKokkos_ROOT, or pass --kokkos or --teff-only")
    if options.tuned_openmp and not options.tuned_openmp.is_file():
        parser.error(f"{options.tuned_openmp} is missing")


def replace_libgomp(library, cleanup):
    """Returns the environment for it. Preloading would not do: libgomp would still start, and bind the
    process to one processor before the other runtime has seen the rest."""
    folder = cleanup.enter_context(tempfile.TemporaryDirectory())
    Path(folder, "libgomp.so.1").symlink_to(library.resolve())
    return {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, [folder, os.environ.get("LD_LIBRARY_PATH")]))}


def choose_programs(options, thread_count, cleanup):
    """Maps "teff", and as the options ask "kokkos", OTHER_RUNTIME or OTHER_SETTING, to programs."""
    threads = str(thread_count)
    openmp = {"OMP_NUM_THREADS": threads, "OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}
    teff = {"TEFF_BACKEND": options.backend, "TEFF_THREADS": threads}
    if options.backend == "openmp":
        teff.update(openmp)
    programs = {"teff": Program(options.teff, options.backend, teff, options.timeout)}
    if options.against_setting:
        changed = dict([*teff.items(), options.against_setting])
        programs[OTHER_SETTING] = Program(options.teff, changed["TEFF_BACKEND"], changed, options.timeout)
    elif not options.teff_only:
        backend = KOKKOS_BACKEND[options.device]
        programs["kokkos"] = Program(options.kokkos, backend, openmp, options.timeout)
        if options.tuned_openmp and options.device == "cpu":
            replaced = {**openmp, **replace_libgomp(options.tuned_openmp, cleanup)}
            programs[OTHER_RUNTIME] = Program(options.kokkos, backend, replaced, options.timeout)
    # A stopped program cannot notice that its input has closed, so every way out must kill it.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for program in programs.values():
        cleanup.callback(program.kill)
    return programs


@contextlib.contextmanager
def running_programs(options, thread_count):
    """Gives those of choose_programs, ready for rows."""
    with contextlib.ExitStack() as cleanup:
        programs = choose_programs(options, thread_count, cleanup)
        for program in programs.values():
            program.start()
        try:
            for program in programs.values():
                program.await_ready()
        except ProgramFailure as failure:
            exit_with([f"{program.path} did not start: {failure}"])
        yield programs


def describe(programs):
    return " beside ".join(dict.fromkeys(program.description for program in programs.values()))


def exit_with(failures):
    for failure in failures:
        print(f"{Path(sys.argv[0]).name}: {failure}", file=sys.stderr)
    sys.exit(1 if failures else 0)
