"""Macular scans with their fields. In a table, the rows that name one scan are one example."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.history import Diagnosis
from vfdesk.exams.macula.macula import Macula, Placement, locate, measure_um, stimulus_means_um
from vfdesk.exams.macula.norms import TILTS_DEG
from vfdesk.exams.reading import Rejected
from vfdesk.formats.checksums import file_checksum
from vfdesk.formats.field_table import read_field_test
from vfdesk.formats.history_table import read_history
from vfdesk.formats.macula.choosing import read_maculae
from vfdesk.formats.table import Row, read_table
from vfdesk.networks.architecture import Kind
from vfdesk.perimetry.analysis import analyse_with_norms
from vfdesk.perimetry.grids import Floats
from vfdesk.perimetry.macula.points import pattern_levels, repeatable_defects, tests_the_macula
from vfdesk.perimetry.norms import analysed_grid, shipped_norms
from vfdesk.perimetry.reliability import FALSE_POSITIVE_LIMIT, FIXATION_LOSS_LIMIT
from vfdesk.training.cohort import Cohort, Example, check_split

_COLUMNS = ("patient", "eye", "age", "scan")


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class MacularExample(Example):
    um: Floats  # with the grid level
    by_tilt_um: Floats  # TILTS_DEG × points
    tilt_deg: float
    device: str
    healthy: bool
    defects: Floats  # of `repeatable_defects`

    @property
    def age_years(self) -> float:
        assert self.history.age_years is not None
        return self.history.age_years

    def input_key(self, kind: Kind) -> str:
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


def counts(test: FieldTest) -> bool:
    """Of the right points, and within the paper's limits of reliability."""
    rates = test.reliability
    return (
        test.field is not None
        and tests_the_macula(test.grid, test.scale)
        and (rates.false_positives or 0) <= FALSE_POSITIVE_LIMIT
        and (rates.fixation_losses or 0) <= FIXATION_LOSS_LIMIT
    )


def _healthy_in_both_eyes(examples: Sequence[MacularExample]) -> list[MacularExample]:
    """The fellow of a diseased eye is no healthy eye."""
    diseased = {e.patient for e in examples if e.history.diagnosis not in (None, Diagnosis.NORMAL)}
    return [
        replace(example, healthy=example.healthy and example.patient not in diseased) for example in examples
    ]


def read_macular_cohort(path: Path) -> Cohort:
    table = read_table(path, expect=_COLUMNS)
    table.require(*_COLUMNS)
    groups: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    rejected = []
    for found in table.each(lambda row: (row, (_patient(row), row.eye("eye"), row.path("scan")))):
        if isinstance(found, Rejected):
            rejected.append(found)
        else:
            groups[found[1]].append(found[0])
    examples = []
    for rows in groups.values():
        try:
            examples.append(_example(rows))
        except RefusalError as error:
            is_placed = error.cause.startswith("Row ")
            rejected.append(rows[0].rejected(error if is_placed else rows[0].refusal(*error.args)))
    check_split(examples)
    return Cohort(_healthy_in_both_eyes(examples), rejected)


def _patient(row: Row) -> str:
    if (patient := row.text("patient")) is None:
        raise row.refusal("the patient is missing", "Fill it in")
    return patient.casefold()


def _example(rows: list[Row]) -> MacularExample:
    row = rows[0]
    history, eye, path = read_history(row), row.eye("eye"), row.path("scan")
    if history.age_years is None or eye is None or path is None:
        raise row.refusal("the age, the eye or the scan is missing", "Fill in all three")
    if any(read_history(other).diagnosis is not history.diagnosis for other in rows):
        raise row.refusal("the rows of this scan have different diagnoses", "Give them the same one")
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
    for test in filter(counts, tests):
        norms = shipped_norms(analysed_grid(test.grid, test.scale), test.scale)
        if test.field and norms and norms.extends_to(age_years):
            analyses += analyse_with_norms([test.field], np.array([age_years]), norms)
    return repeatable_defects(pattern_levels(analyses))
