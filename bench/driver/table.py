"""Turns times into the Markdown table and its summary."""

import statistics

HEADLINE_TARGET = {"cpu": 3, "gpu": 2.2}
HEADLINE_CAP = 10
LOWEST_RATIO_TARGET = 0.95
BANDWIDTH_ROW = "bandwidth"


class Times:
    """One side's times for one row: each round's fastest variant, or the fault that stands in for them."""

    def __init__(self):
        self.rounds = []
        self.fault = None

    def add_round(self, variants):
        if variants:
            self.rounds.append(min(variant.microseconds for variant in variants))

    @property
    def median(self):
        return statistics.median(self.rounds) if self.rounds and not self.fault else None

    def __str__(self):
        return self.fault or (number(self.median) if self.rounds else "")


class Table:
    def __init__(self, device):
        self.device = device
        self.ratios, self.tuned_ratios, self.verdicts = [], [], []
        self.rows_with_targets = 0
        self.copy_bytes_per_microsecond = None

    def print_head(self):
        print("| Row | Size | Kokkos | Kokkos, tuned | Teff | Ratio | To tuned | Target | Result | Of copy |")
        print("|---|---|--:|--:|--:|--:|--:|--:|---|--:|")

    def print_row(self, row, teff, kokkos, tuned):
        """`tuned` is the fastest of all Kokkos' variants, the plain ones included."""
        ratio = tuned_ratio = None
        if teff.median and kokkos.median:
            ratio = kokkos.median / teff.median
            tuned_ratio = (tuned.median or kokkos.median) / teff.median
        verdict = self._judge(row, ratio, tuned_ratio)
        if row.name == BANDWIDTH_ROW and (teff.median or kokkos.median):
            self.copy_bytes_per_microsecond = row.bytes_moved / min(filter(None, [teff.median, kokkos.median]))
        cells = [
            row.title,
            row.size_label,
            str(kokkos),
            "" if kokkos.fault or tuned.rounds == kokkos.rounds else str(tuned),
            str(teff) or "absent",
            factor(ratio),
            factor(tuned_ratio),
            f"{row.target:g}×" if row.target else "",
            verdict,
            self._share_of_copy(row, teff),
        ]
        print_cells(cells)

    def print_summary(self):
        lines = []
        if self.ratios:
            lines += [
                f"Compared {len(self.ratios)} of {self.rows_with_targets} rows; "
                f"{self.verdicts.count('met')} met their targets.",
                f"Geometric mean, counting no row above {HEADLINE_CAP}×: {factor(_capped_mean(self.ratios))} "
                f"(target for all rows {HEADLINE_TARGET[self.device]}×).",
                f"The same against tuned Kokkos: {factor(_capped_mean(self.tuned_ratios))}.",
                f"Lowest ratio: {factor(min(self.ratios))} (target {LOWEST_RATIO_TARGET}×).",
            ]
        if self.copy_bytes_per_microsecond:
            lines.append(f"Copy bandwidth: {number(self.copy_bytes_per_microsecond / 1000)} GB/s.")
        print("".join(f"\n- {line}" for line in lines))

    def _judge(self, row, ratio, tuned_ratio):
        if not row.target:
            return ""
        self.rows_with_targets += 1
        if not ratio:
            return ""
        met = ratio >= row.target and (tuned_ratio > 1 or not row.must_beat_tuned)
        self.ratios.append(ratio)
        self.tuned_ratios.append(tuned_ratio)
        self.verdicts.append("met" if met else "missed")
        return self.verdicts[-1]

    def _share_of_copy(self, row, teff):
        if not (row.bytes_moved and teff.median and self.copy_bytes_per_microsecond):
            return ""
        return f"{row.bytes_moved / teff.median / self.copy_bytes_per_microsecond:.0%}"


def _capped_mean(ratios):
    return statistics.geometric_mean(min(ratio, HEADLINE_CAP) for ratio in ratios)


def print_cells(cells):
    print(f"| {' | '.join(cells)} |")


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def factor(value):
    return f"{number(value)}×" if value else ""
