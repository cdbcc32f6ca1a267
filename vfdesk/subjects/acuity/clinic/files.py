"""Acuity for each row of a table of cases."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Rejected
from vfdesk.formats.acuity_table import read_acuity
from vfdesk.formats.table import Row, read_table
from vfdesk.library.library import Library
from vfdesk.library.records import time_order
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import RELEASED, Serving
from vfdesk.phrases import phrase
from vfdesk.subjects.acuity.clinic.charts import StoredImage, acuity_visit, no_model
from vfdesk.subjects.acuity.inference.images import read_image_files, require_image_columns
from vfdesk.subjects.acuity.inference.model import AcuityModel
from vfdesk.subjects.acuity.results import INPUTS, AcuityCase


def estimate_cases(
    path: Path, bundle: Bundle | None, device: str, with_heatmaps: bool, serving: Serving = RELEASED
) -> Iterator[AcuityCase | Rejected]:
    """Without a model, the one that serves. The eye is optional: it only checks the files."""
    named = bundle and AcuityModel(bundle, device, serving)
    table = read_table(path, expect=("id", "eye", *INPUTS))
    require_image_columns(table)

    @cache
    def usual(simulated: bool) -> AcuityModel:
        if (found := serving.model("acuity", simulated)) is None:
            raise no_model()
        return AcuityModel(found, device, serving)

    if named is None and "simulated" not in table.columns:
        usual(False)  # said once, and not for each row

    def estimate(row: Row) -> AcuityCase:
        eye, measured, files = row.eye("eye"), read_acuity(row), read_image_files(row)
        model = named or usual(bool(row.yes_no("simulated")))
        encoded = model.encode_all(files, eye)
        heatmaps = model.heatmaps(encoded) if with_heatmaps else []
        eye = eye or next((each.image.eye for each in encoded.values() if each.image.eye), None)
        return AcuityCase(_case_id(row), eye, model.estimate(encoded, files), measured, heatmaps)

    for row, case in zip(table, table.each(estimate), strict=True):
        yield replace(case, case_id=case.case_id or _file_name(row)) if isinstance(case, Rejected) else case


def _case_id(row: Row) -> str:
    return row.text("id") or _file_name(row)


def _file_name(row: Row) -> str:
    cells = (
        row.cells[place].strip() for name in INPUTS if (place := row.table.positions.get(name)) is not None
    )
    return next((Path(cell.replace("\\", "/")).name for cell in cells if cell), row.place)


def estimate_patient(
    location: str | None, patient_id: str, bundle: Bundle | None, device: str
) -> Iterator[AcuityCase | Rejected]:
    """Each eye at its latest visit with an image."""
    with Library(location) as library:
        chart = library.chart(library.patients.with_id(patient_id).key)
        images: list[StoredImage] = [*chart.scans, *chart.photographs]
        latest = {each.eye: each.when for each in sorted(images, key=lambda each: time_order(each.when))}
        if not latest:
            yield Rejected(patient_id, "", "This patient has no OCT scan or photograph. Import one.")
        for eye in (eye for eye in Eye if eye in latest):
            visit = acuity_visit(library, chart, eye, latest[eye], bundle=bundle, device=device)
            if visit.estimate is None:
                yield Rejected(patient_id, eye.value, phrase("{}: {}", eye.value, visit.refusal))
                continue
            estimate = replace(visit.estimate, notes=(*visit.estimate.notes, *visit.refused_inputs.values()))
            measured = visit.measured.acuity if visit.measured and visit.is_comparable else None
            yield AcuityCase(patient_id, eye, estimate, measured, list(visit.heatmaps))
