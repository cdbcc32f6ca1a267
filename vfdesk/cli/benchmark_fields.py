"""Benchmarks of measured fields: their statistics against a loop, and a table against a pandas script."""

import json
import tempfile
from dataclasses import fields as items_of
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vfdesk.console.timing import TimedPair, best_times_s, run_module
from vfdesk.perimetry.grids import GRID_24_2, Floats, Scale

if TYPE_CHECKING:
    from vfdesk.exams.analysed import AnalysedTest

FIELDS = 10_000


def benchmark_analyse(fields: int = FIELDS // 2, rounds: int = 3) -> TimedPair:
    """Times everything that `vfdesk analyse` computes, on fields that are already in memory."""
    from vfdesk.clinic.analysis import analyse_tests
    from vfdesk.exams.reading import Reading
    from vfdesk.formats.field_table import read_field_table

    with tempfile.TemporaryDirectory() as name:
        _write_table(table := Path(name) / "fields.csv", fields)
        tests = [row.content for row in read_field_table(table) if isinstance(row, Reading)]
    found: dict[str, list[AnalysedTest]] = {}
    ours_s, baseline_s = best_times_s(
        lambda: found.update(ours=analyse_tests(tests)),
        lambda: found.update(plain=[analyse_tests([test])[0] for test in tests]),
        rounds=rounds,
    )
    return TimedPair(
        f"{len(tests):,} simulated 24-2 fields analysed at once, beside the same statistics field by field",
        ours_s,
        baseline_s,
        float(np.mean(list(map(_agree, *found.values())))),
        "share of fields with every statistic the same",
    )


def _agree(one: "AnalysedTest", other: "AnalysedTest") -> bool:
    assert one.analysis is not None
    names = [item.name for item in items_of(one.analysis) if item.name != "norms"]
    pairs = ((getattr(one.analysis, name), getattr(other.analysis, name)) for name in names)
    return (one.norms, one.notes) == (other.norms, other.notes) and all(
        np.allclose(a, b, 0, 1e-9, equal_nan=True) if isinstance(a, float | np.ndarray) else a == b
        for a, b in pairs
    )


def benchmark_table(fields: int = FIELDS, rounds: int = 3) -> TimedPair:
    """Both run as whole programs. A table of one row shows how much of each time is start-up."""
    with tempfile.TemporaryDirectory() as name:
        one, full, double = (Path(name) / f"{rows}.csv" for rows in (1, fields, 2 * fields))
        _, expected_md_db, _ = (_write_table(path, int(path.stem)) for path in (one, full, double))
        ours = [partial(_run, table, "vfdesk", "analyse", "--json") for table in (one, full, double)]
        plain = [partial(_run, table, "vfdesk.cli.benchmark_table_baseline") for table in (one, full)]
        *plain_s, start_s, ours_s, double_s = best_times_s(*plain, *ours, rounds=rounds)
        with full.with_suffix(".jsonl").open(encoding="utf-8") as lines:
            md_db = np.array([json.loads(line)["md"] for line in lines])
    return TimedPair(
        what=f"{fields:,} simulated 24-2 fields from CSV to JSON Lines; pandas only converts them",
        ours_s=ours_s,
        baseline_s=plain_s[1],
        fidelity=float(np.mean(np.abs(md_db - expected_md_db) <= 0.01)),
        fidelity_meaning="share of fields whose MD is within 0.01 dB of the formula's",
        details={
            "ours_start_up_s": start_s,
            "baseline_start_up_s": plain_s[0],
            "ours_twice_the_fields_s": double_s,
        },
    )


def _run(table: Path, module: str, *arguments: str) -> None:
    run_module(table.with_suffix(".jsonl"), module, *arguments, table)


def _write_table(path: Path, rows: int) -> Floats:
    """Writes fields that range from healthy to blind, and returns the MD of each."""
    from vfdesk.perimetry.norms import shipped_norms

    norms, random = shipped_norms(GRID_24_2, Scale.HUMPHREY), np.random.default_rng(0)
    assert norms is not None
    ages_years = random.uniform(42, 85, rows).round(1)
    normal_db = norms.normal_db(ages_years)
    loss_db = random.exponential(5, (rows, 1)) * random.exponential(1, normal_db.shape)
    values_db = (
        np.nan_to_num(normal_db - loss_db + random.normal(0, 1.5, normal_db.shape)).round().clip(0, 40)
    )
    header = ",".join(["id,eye,age,date,pattern", *(f"p{i + 1}" for i in range(len(GRID_24_2)))])
    lines = (
        f"{i},{'OS' if i % 2 else 'OD'},{age},{np.datetime64('2015-01-01') + i % 3000},24-2,"
        + ",".join(map(str, values))
        for i, (age, values) in enumerate(zip(ages_years, values_db.astype(int).tolist(), strict=True))
    )
    path.write_text("\n".join([header, *lines, ""]), "utf-8")
    return np.nansum((values_db - normal_db) / norms.sd_td_db, axis=1) / np.nansum(1 / norms.sd_td_db)
