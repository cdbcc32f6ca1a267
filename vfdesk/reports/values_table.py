"""A report's values, one row for each point. `source` tells a measurement from an estimate."""

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from vfdesk import RESEARCH_NOTICE
from vfdesk.declarations import declarations
from vfdesk.estimates.reports.reported_eyes import ReportedEye, reported_eyes
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.paper.scope import ReportScope, ValueRows
from vfdesk.paper.spreadsheet import Record, dated_record, write_records
from vfdesk.perimetry.field import Field
from vfdesk.phrases import joined

# The two sources share no column of values, so a careless average cannot mix them.
_COLUMNS = (
    *("patient", "eye", "source", "date", "years", "pattern", "scale", "point", "x_deg", "y_deg"),
    *("measured_db", "not_seen", "estimated_db", "estimated_low_db", "estimated_high_db"),
    *("model", "model_version", "inputs_used", "choice", "simulated", "note"),
)


def write_values(path: Path, scope: ReportScope) -> None:
    scope.require_examinations()
    patient = scope.chart.patient
    who: Record = {"patient": patient.identity.patient_id, "simulated": "yes" if patient.simulated else None}
    sections = [each for declared in declarations() for each in declared.report_sections if each.value_rows]
    added: list[ValueRows] = [resolve_name(each.value_rows) for each in sections]
    records = (
        record | who
        for eye in reported_eyes(scope)
        for part in (_records(eye), *(rows.of_visit(scope, eye.visit) for rows in added))
        for record in part
    )
    write_records(path, (*_COLUMNS, *(name for rows in added for name in rows.columns)), records)


def _records(eye: ReportedEye) -> Iterator[Record]:
    stored, side = eye.visit.field, eye.visit.eye
    if stored and (field := stored.test.field):
        for i, point in enumerate(_points(field, side, stored.when, "measured")):
            yield point | {
                "measured_db": float(field.db[i]),
                "not_seen": "yes" if field.not_seen[i] else None,
            }
    if eye.result:
        estimate = eye.result.estimate
        values_db = np.round([estimate.field.db, estimate.low_db, estimate.high_db], 2).T.tolist()
        for i, point in enumerate(_points(estimate.field, side, eye.result.when, "estimated")):
            yield point | {
                **dict(
                    zip(("estimated_db", "estimated_low_db", "estimated_high_db"), values_db[i], strict=True)
                ),
                "model": estimate.model.name,
                "model_version": estimate.model.version,
                "inputs_used": joined(" ", estimate.inputs_used),
                "choice": None if estimate.choice is None else round(float(estimate.choice[i]), 2),
                "note": joined(" ", (*estimate.notes, RESEARCH_NOTICE)) if i == 0 else None,
            }
    elif eye.visit.photograph:
        yield {"eye": side.value, "source": "no estimate", "note": eye.refusal}


def _points(field: Field, eye: Eye, when: VisitTime, source: str) -> Iterator[Record]:
    """Yields the points with their coordinates as the patient sees them."""
    for number, (x_deg, y_deg) in enumerate(field.grid.xy_deg, start=1):
        yield dated_record(eye, source, when) | {
            "pattern": field.grid.name,
            "scale": field.scale.value,
            "point": number,
            "x_deg": int(x_deg) * eye.x_sign,
            "y_deg": int(y_deg),
        }
