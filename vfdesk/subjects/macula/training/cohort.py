"""Macular scans with their fields. In a table, the rows that name one scan are one example."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import Diagnosis
from vfdesk.exams.reading import Rejected
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.field_table import read_field_test
from vfdesk.formats.history_table import read_diagnosis, read_history
from vfdesk.formats.table import Row, Table, read_table
from vfdesk.modelling.training.cohort import Cohort, Example, check_split, reliable_rows
from vfdesk.modelling.training.progress import READING, Progress, Report, silently
from vfdesk.perimetry.analysis import analyse_with_norms
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.macular_grid import pattern_levels, repeatable_defects, tests_the_macula
from vfdesk.perimetry.norms import analysed_grid, shipped_norms
from vfdesk.perimetry.reliability import FALSE_POSITIVE_LIMIT, FIXATION_LOSS_LIMIT
from vfdesk.phrases import phrase
from vfdesk.subjects.macula.inference.scan_files import read_maculae
from vfdesk.subjects.macula.results.measurement import (
    Macula,
    Placement,
    locate,
    measure_um,
    stimulus_means_um,
)
from vfdesk.subjects.macula.results.norms import TILTS_DEG

_COLUMNS = ("patient", "eye", "age")
_SCAN_COLUMNS = ("scan", "macula", "image")
_DIAGNOSIS_WORDS = {"diagnosis", "diagnoses", "dx", "disease", "glaucoma", "healthy"}


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class MacularExample(Example):
    um: Floats  # with the grid level
    by_tilt_um: Floats  # TILTS_DEG × points
    tilt_deg: float
    device: str
    healthy: bool
    defects: Floats  # of `repeatable_defects`

    @property
    def is_learned_from(self) -> bool:
        return self.healthy

    @property
    def age_years(self) -> float:
        assert self.history.age_years is not None
        return self.history.age_years

    def input_key(self, kind: str) -> str:
        return (
            f"{self.file_checksums[0]} {self.age_years} {self.um.round(1).tolist()} {self.defects.tolist()}"
        )


def measurements(macula: Macula, placed: Placement) -> dict[str, Any]:
    """The arguments of `MacularExample` that its scan gives."""
    landmarks = locate(macula, placed)
    return {
        "eye": macula.eye,
        "um": measure_um(macula, landmarks),
        "by_tilt_um": np.array([stimulus_means_um(macula, landmarks, tilt_deg) for tilt_deg in TILTS_DEG]),
        "tilt_deg": landmarks.tilt_deg,
        "device": macula.device,
    }


def is_usable_test(test: FieldTest) -> bool:
    """Whether a test has the macula's points, and is within the paper's limits of reliability."""
    rates = test.reliability
    return (
        test.field is not None
        and tests_the_macula(test.grid, test.scale)
        and (rates.false_positives or 0) <= FALSE_POSITIVE_LIMIT
        and (rates.fixation_losses or 0) <= FIXATION_LOSS_LIMIT
    )


def read_macular_cohort(path: Path, report: Report = silently) -> Cohort:
    table = read_table(path, expect=(*_COLUMNS, *_SCAN_COLUMNS))
    column = next((name for name in _SCAN_COLUMNS if name in table.columns), _SCAN_COLUMNS[0])
    table.require(*_COLUMNS, column)
    _check_no_hidden_diagnosis(table)
    groups: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    rejected = []
    for found in table.each(lambda row: (row, (_patient(row), row.eye("eye"), row.path(column)))):
        if isinstance(found, Rejected):
            rejected.append(found)
        else:
            groups[found[1]].append(found[0])
    examples = []
    for done, rows in enumerate(groups.values(), start=1):
        try:
            examples.append(_example(rows, rows[0].path(column)))
        except RefusalError as error:
            is_placed = error.cause.startswith("Row ")
            rejected.append(rows[0].rejected(error if is_placed else rows[0].refusal(*error.args)))
        report(Progress(READING, done, len(groups)))
    check_split(examples)
    diseased = _diseased(table)  # the fellow of a diseased eye is no healthy eye
    examples = [replace(e, healthy=e.healthy and e.patient not in diseased) for e in examples]
    return Cohort(examples, rejected, unreliable_tests=reliable_rows(table, lambda row: row)[1])


def _check_no_hidden_diagnosis(table: Table) -> None:
    """Without diagnoses a list counts as healthy, and glaucoma in the norms would hide glaucoma."""
    if "diagnosis" not in table.columns:
        for name in filter(_hints_at_diagnosis, table.columns):
            raise RefusalError(
                phrase("The table has a column {}, but none named diagnosis", name),
                "Name it diagnosis, with normal for healthy eyes; or remove it if all are healthy",
            )


def _hints_at_diagnosis(column: str) -> bool:
    return column in ("group", "label", "status") or not _DIAGNOSIS_WORDS.isdisjoint(column.split("_"))


def _diseased(table: Table) -> set[str]:
    """The patients with a disease in any row. An unreadable row still speaks against the fellow eye."""
    return {
        (row.text("patient") or "").casefold()
        for row in table
        if row.text("diagnosis") and not _may_be_healthy(row)
    }


def _may_be_healthy(row: Row) -> bool:
    try:
        return row.parsed("diagnosis", str) is None or read_diagnosis(row) is Diagnosis.NORMAL
    except RefusalError:
        return False


def _patient(row: Row) -> str:
    if (patient := row.text("patient")) is None:
        raise row.refusal("the patient is missing", "Fill it in")
    return patient.casefold()


def _example(rows: list[Row], path: Path | None) -> MacularExample:
    row = rows[0]
    history, eye = read_history(row), row.eye("eye")
    if history.age_years is None or eye is None or path is None:
        raise row.refusal("the age, the eye or the scan is missing", "Fill in all three")
    if any(read_history(other).diagnosis is not history.diagnosis for other in rows):
        raise row.refusal("the rows of this scan have different diagnoses", "Give them the same one")
    if any(abs((other.decimal("age") or history.age_years) - history.age_years) > 1 for other in rows):
        raise row.refusal("the ages of this scan's rows are over a year apart", "Give fields of its own time")
    first, *others = read_maculae(path, eye)
    if others:
        raise row.refusal(f"the file holds {len(others) + 1} macular scans of this eye", "Export one")
    macula = first.content
    # A list of scans and nothing else is what a clinic hands over as its healthy cohort.
    is_bare_list = {"diagnosis", "p1"}.isdisjoint(row.table.columns)
    return MacularExample(
        case_id=row.text("id") or row.place,
        place=row.place,
        patient=_patient(row),
        history=history,
        file_checksums=(file_checksum(path),),
        fold=row.text("fold"),
        simulated=macula.simulated or bool(row.yes_no("simulated")),
        healthy=is_bare_list or history.diagnosis is Diagnosis.NORMAL,
        defects=_defects([read_field_test(each) for each in rows if each.text("pattern")], history.age_years),
        **measurements(macula, Placement(tilt_deg=row.decimal("tilt", ("°", "deg")))),
    )


def _defects(tests: list[FieldTest], age_years: float) -> Floats:
    analyses = []
    for test in filter(is_usable_test, tests):
        norms = shipped_norms(analysed_grid(test.grid, test.scale), test.scale)
        if test.field and not test.is_unreliable and norms and norms.extends_to(age_years):
            analyses += analyse_with_norms([test.field], np.array([age_years]), norms)
    return repeatable_defects(pattern_levels(analyses))
