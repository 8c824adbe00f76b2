"""The tables of whole programs beside Kokkos, and of Teff beside itself under another setting."""

import statistics

from .table import factor, print_cells

MEAN_TARGET = {"cpu": 3.8, "gpu": 1.8}
LOWEST_RATIO_TARGET = 0.97

# Hosts vary by more than this, so a row that comes this near to its target has met it.
NEAR_ENOUGH = 0.9


class ProgramTable:
    """A target is a ratio to tuned Kokkos on a GPU, and to plain Kokkos on a CPU."""

    def __init__(self, device):
        self.device = device
        self.with_targets, self.without_targets, self.verdicts = [], [], []

    def print_head(self):
        print("| Row | Size | Kokkos | Kokkos, tuned | Teff | Ratio | To tuned | Target | Result |")
        print("|---|---|--:|--:|--:|--:|--:|--:|---|")

    def print_row(self, row, teff, kokkos, tuned):
        ratio = tuned_ratio = None
        verdict = ""
        if teff.median and kokkos.median:
            ratio, tuned_ratio = kokkos.median / teff.median, (tuned.median or kokkos.median) / teff.median
            (self.with_targets if row.target else self.without_targets).append((ratio, tuned_ratio))
            if row.target:
                judged = tuned_ratio if self.device == "gpu" else ratio
                verdict = "met" if judged >= NEAR_ENOUGH * row.target else "missed"
                self.verdicts.append(verdict)
        times = [str(kokkos), "" if kokkos.fault else str(tuned), str(teff) or "absent"]
        target = f"{row.target:g}×" if row.target else ""
        print_cells([row.title, row.size_label, *times, factor(ratio), factor(tuned_ratio), target, verdict])

    def print_summary(self):
        lines = []
        if self.with_targets:
            peer = "tuned Kokkos" if self.device == "gpu" else "Kokkos"
            lines += [
                f"{self.verdicts.count('met')} of {len(self.verdicts)} rows came within a tenth of their targets.",
                f"Geometric mean of the rows with targets: {_means(self.with_targets)} "
                f"(target for all of them {MEAN_TARGET[self.device]}× to {peer}).",
            ]
        if self.without_targets:
            lines.append(f"Geometric mean of the other rows: {_means(self.without_targets)}.")
        if lines:
            lowest = min(tuned for _, tuned in self.with_targets + self.without_targets)
            lines.append(f"Lowest ratio to tuned Kokkos: {factor(lowest)} (target {LOWEST_RATIO_TARGET}×).")
        _print_list(lines)


class SettingTable:
    """A ratio is Teff's time with the setting over its time without."""

    def __init__(self, setting):
        self.setting = setting
        self.ratios = []

    def print_head(self):
        print(f"| Row | Size | Teff, {'='.join(self.setting)} | Teff | Ratio |")
        print("|---|---|--:|--:|--:|")

    def print_row(self, row, teff, with_setting, _tuned):
        ratio = with_setting.median / teff.median if teff.median and with_setting.median else None
        if ratio:
            self.ratios.append(ratio)
        print_cells([row.title, row.size_label, str(with_setting), str(teff) or "absent", factor(ratio)])

    def print_summary(self):
        if self.ratios:
            mean, lowest = statistics.geometric_mean(self.ratios), min(self.ratios)
            _print_list([f"Geometric mean: {factor(mean)}.", f"Lowest ratio: {factor(lowest)}."])


def _means(pairs):
    plain, tuned = map(statistics.geometric_mean, zip(*pairs))
    return f"{factor(plain)} to Kokkos, and {factor(tuned)} to tuned Kokkos"


def _print_list(lines):
    print("".join(f"\n- {line}" for line in lines))
