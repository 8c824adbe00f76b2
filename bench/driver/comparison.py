"""Times rows on both sides in turn, and keeps what went wrong."""

import sys

from .program import ProgramFailure
from .sides import OTHER_RUNTIME, OTHER_SETTING
from .table import Times

# Above this time, the cost of starting a parallel region no longer shows.
RUNTIME_BOUND_MICROSECONDS = 200


class Comparison:
    def __init__(self, programs, options):
        self.programs = programs
        self.options = options
        self.failures = []
        self.hung_groups = set()

    def measure(self, row):
        """Returns the row's times for Teff, for its peer, and for the peer's fastest variant."""
        teff, peer, tuned = Times(), Times(), Times()
        peer_side = OTHER_SETTING if OTHER_SETTING in self.programs else "kokkos"

        def teff_round():
            teff.add_round(self.run("teff", row, teff))

        def peer_round():
            if self.options.teff_only or (self.options.skip_absent and not teff.rounds):
                return
            variants = self.run(peer_side, row, peer)
            peer.add_round([variant for variant in variants if not variant.tuned])
            short = peer.median and peer.median < RUNTIME_BOUND_MICROSECONDS
            if short and OTHER_RUNTIME in self.programs:
                variants += self.run(OTHER_RUNTIME, row, tuned)
            tuned.add_round(variants)

        # Swapping the order cancels a steady drift of the machine.
        turns = [teff_round, peer_round]
        for _ in range(self.options.rounds):
            for turn in turns:
                turn()
            turns.reverse()
        return teff, peer, tuned

    def run(self, side, row, times):
        """Returns one round's variants, or none after marking `times` with the reason."""
        if times.fault:
            return []
        if (side, row.group) in self.hung_groups:
            times.fault = "skipped"
            return []
        try:
            variants = self.programs[side].run(row.name, row.size)
        except ProgramFailure as failure:
            if failure.hung:
                self.hung_groups.add((side, row.group))
            times.fault = "hung" if failure.hung else "crashed"
            self.failures.append(f"{side}, {row.name} {row.size}: {failure}")
            return []
        for variant in variants:
            subject = f"{side}, {row.name} {row.size}, {variant.name}"
            if self.options.verbose:
                print(f"{subject}: {variant.microseconds} µs", file=sys.stderr)
            if not variant.right:
                times.fault = "wrong"
                self.failures.append(f"{subject}: wrong result")
        return [] if times.fault else variants

    def finish(self):
        for side, program in self.programs.items():
            try:
                program.finish()
            except ProgramFailure as failure:
                self.failures.append(f"{side}, at exit: {failure}")
