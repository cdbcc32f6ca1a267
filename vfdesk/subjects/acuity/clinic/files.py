"""Acuity for each row of a table of cases."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vfdesk.exams.reading import Rejected
from vfdesk.formats.acuity_table import read_acuity
from vfdesk.formats.table import Row, read_table
from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.serving import RELEASED, Serving
from vfdesk.subjects.acuity.clinic.charts import AcuityModels, no_model
from vfdesk.subjects.acuity.inference.images import read_image_files, require_image_columns
from vfdesk.subjects.acuity.inference.model import AcuityModel
from vfdesk.subjects.acuity.results import INPUTS, AcuityCase


def estimate_cases(
    path: Path, bundle: Bundle | None, device: str, with_heatmaps: bool, serving: Serving = RELEASED
) -> Iterator[AcuityCase | Rejected]:
    """Uses `bundle`, or else the model that serves. A row's eye is optional, and only checks its files."""
    models = AcuityModels(device, serving)
    named = bundle and models.load(bundle)
    table = read_table(path, expect=("id", "eye", *INPUTS))
    require_image_columns(table)

    def usual(simulated: bool) -> AcuityModel:
        if (model := models.for_patients(simulated)) is None:
            raise no_model()
        return model

    if named is None and "simulated" not in table.columns:
        usual(False)  # said once, and not for each row

    def estimate(row: Row) -> AcuityCase:
        eye, measured, files = row.eye("eye"), read_acuity(row), read_image_files(row)
        model = named or usual(bool(row.yes_no("simulated")))
        encoded = model.encode_all(files, eye)
        heatmaps = model.heatmaps(encoded) if with_heatmaps else []
        eye = eye or next((each.image.eye for each in encoded.values() if each.image.eye), None)
        simulated = row.yes_no("simulated") or any(each.image.simulated for each in encoded.values())
        return AcuityCase(_case_id(row), eye, model.estimate(encoded, files), measured, heatmaps, simulated)

    for row, case in zip(table, table.each(estimate), strict=True):
        yield replace(case, case_id=case.case_id or _file_name(row)) if isinstance(case, Rejected) else case


def _case_id(row: Row) -> str:
    return row.text("id") or _file_name(row)


def _file_name(row: Row) -> str:
    cells = (
        row.cells[place].strip() for name in INPUTS if (place := row.table.positions.get(name)) is not None
    )
    return next((Path(cell.replace("\\", "/")).name for cell in cells if cell), row.place)
