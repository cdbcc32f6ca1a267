"""Measured fields as a field table, which `formats.field_table` reads back unchanged."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest
from vfdesk.exams.reading import Reading
from vfdesk.paper.spreadsheet import Cell, Record, csv_bytes, write_spreadsheet
from vfdesk.perimetry.grids import GRID_KEYS, Floats, Scale

_ALWAYS = {"id", "eye", "age", "pattern"}
_NOT_SEEN_DB = {Scale.HUMPHREY: -2.0, Scale.OCTOPUS: -1.0}  # as other tables of each kind write it


def write_field_table(path: Path, readings: Sequence[Reading[FieldTest]]) -> None:
    """Writes CSV or xlsx, as the extension says."""
    write_spreadsheet(path, *_table(readings))


def field_table_csv(readings: Sequence[Reading[FieldTest]]) -> bytes:
    header, rows = _table(readings)
    return csv_bytes([header, *rows])


def _table(readings: Sequence[Reading[FieldTest]]) -> tuple[list[str], list[list[Cell]]]:
    """Optional columns that no test fills are left out."""
    if not readings:
        raise RefusalError("There is no measured field to export", "Import or type one first")
    point_count = max(len(reading.content.grid) for reading in readings)
    records = [_record(reading, point_count) for reading in readings]
    required = _ALWAYS | {f"p{i + 1}" for i in range(point_count)}
    filled = {name for record in records for name, cell in record.items() if cell not in (None, "")}
    header = [name for name in records[0] if name in filled or name in required]
    return header, [[record.get(name) for name in header] for record in records]


def _record(reading: Reading[FieldTest], point_count: int) -> Record:
    test, identity, when = reading.content, reading.identity, reading.when
    field, figures = test.field, test.device_figures or DeviceFigures()
    values_db = None if field is None else np.where(field.not_seen, _NOT_SEEN_DB[field.scale], field.db)
    return {
        "id": identity.patient_id,
        "simulated": "yes" if reading.simulated else None,
        "family_name": identity.family_name,
        "given_name": identity.given_name,
        "birth_date": identity.birth_date,
        "sex": identity.sex.value if identity.sex else None,
        "eye": reading.eye.value if reading.eye else None,
        "age": test.age_years,
        "date": when.date if when else None,
        "years": when.years if when else None,
        "pattern": GRID_KEYS[test.grid.size_iii],
        "stimulus_size": "V" if test.grid.stimulus_size == "V" else None,
        "scale": test.scale.value,
        **_numbered("p", values_db, point_count),
        **_conditions(test),
        **_indices(figures, test.scale),
        **_numbered("normal", test.normal_db, point_count),
        **_numbered("td", figures.total_deviation_db, point_count),
        **_numbered("pd", figures.pattern_deviation_db, point_count),
        **_numbered("tdp", _shares(figures.total_deviation_levels), point_count),
        **_numbered("pdp", _shares(figures.pattern_deviation_levels), point_count),
    }


def _shares(levels_percent: Floats | None) -> Floats | None:
    return None if levels_percent is None else levels_percent / 100


def _numbered(prefix: str, values: Floats | None, point_count: int) -> Record:
    known = [] if values is None else values.tolist()
    return {f"{prefix}{i + 1}": known[i] if i < len(known) else None for i in range(point_count)}


def _conditions(test: FieldTest) -> Record:
    shares = {
        "false_pos": test.reliability.false_positives,
        "false_neg": test.reliability.false_negatives,
        "fixation_loss": test.reliability.fixation_losses,
    }
    return {
        "time": test.time_of_day.isoformat() if test.time_of_day else None,
        "strategy": test.strategy,
        "seconds": test.duration_s,
        "perimeter": test.perimeter,
        **{name: "100%" if share == 1 else share for name, share in shares.items()},  # 1 could be 1%
    }


def _indices(figures: DeviceFigures, scale: Scale) -> Record:
    """Each maker's mean has its own column, since their signs are opposite."""
    deviation_db = figures.mean_deviation_db
    return {
        "md": deviation_db if scale is Scale.HUMPHREY else None,
        "mean_defect": -deviation_db if scale is Scale.OCTOPUS and deviation_db is not None else None,
        "psd": figures.psd_db,
        "vfi": figures.vfi_percent,
        "ght": figures.hemifield,
        "md_level": figures.mean_deviation_level and f"{figures.mean_deviation_level:g}%",
        "psd_level": figures.psd_level and f"{figures.psd_level:g}%",
    }
