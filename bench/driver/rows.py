"""Reads rows.csv, programs.csv and scaling.csv, whose columns docs/benchmarks.md explains."""

import csv
from pathlib import Path
from typing import NamedTuple, Optional

AXES = {"n²": 2, "n³": 3}

# Every row is well formed from here up: a stencil has an interior, and a scatter distinct neighbours.
SMALLEST_SIZE = 16


class Row(NamedTuple):
    group: str
    name: str
    title: str
    size: int
    size_label: str
    bytes_moved: Optional[int]
    target: Optional[float]
    must_beat_tuned: bool


def _load_rows(device, scale, name):
    with open(Path(__file__).parent.parent / name, encoding="utf-8", newline="") as file:
        records = csv.DictReader(file, skipinitialspace=True)
        return [_make_row(record, device, scale) for record in records if record[device]]


def choose_rows(parser, options, name):
    """Those of the file's rows that the options' filters name, or all if there are none."""
    rows = _load_rows(options.device, options.scale, name)
    known = {word for row in rows for word in (row.group, row.name)}
    for word in set(options.filters) - known:
        parser.error(f"no {options.device} group or row is called {word}; try {', '.join(sorted(known))}")
    return [row for row in rows if not options.filters or {row.group, row.name} & set(options.filters)]


def _make_row(record, device, scale):
    shape, size = record["shape"], int(record["size"])
    axes = AXES.get(shape, 1)
    if shape != "fixed":
        size = max(SMALLEST_SIZE, round(size * scale ** (1 / axes)))
    return Row(
        group=record["group"],
        name=record["name"],
        title=record["title"],
        size=size,
        size_label=_size_label(size, shape),
        bytes_moved=int(record["traffic"]) * size**axes if record["traffic"] else None,
        target=None if record[device] == "none" else float(record[device]),
        must_beat_tuned=record["beat_tuned"] == device,
    )


def _size_label(size, shape):
    if shape == "fixed":
        return ""
    if shape == "bytes":
        unit, name = next(pair for pair in [(2**20, "MB"), (2**10, "KB"), (1, "B")] if size >= pair[0])
        return f"{size / unit:.4g} {name}"
    digits = str(size)
    if size >= 10000 and len(digits.rstrip("0")) == 1:
        digits = f"{digits[0]}e{len(digits) - 1}"
    elif size >= 10000 and size & (size - 1) == 0:
        digits = f"2^{size.bit_length() - 1}"
    return shape.replace("n", digits)
