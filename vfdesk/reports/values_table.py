"""A report's values, one row for each point. `source` tells a measurement from an estimate."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vfdesk import RESEARCH_NOTICE
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.perimetry.field import Field
from vfdesk.reports.acuity_values import ACUITY_COLUMNS, acuity_records
from vfdesk.reports.macula.values import MACULA_COLUMNS, macula_records
from vfdesk.reports.spreadsheet import Record, dated_record, write_records
from vfdesk.reports.subject import ReportedEye, Subject

# The two sources share no column of values, so a careless average cannot mix them.
_COLUMNS = (
    *("patient", "eye", "source", "date", "years", "pattern", "scale", "point", "x_deg", "y_deg"),
    *("measured_db", "not_seen", "estimated_db", "estimated_low_db", "estimated_high_db"),
    *("model", "model_version", "inputs_used", "choice", "simulated", "note"),
    *MACULA_COLUMNS,
    *ACUITY_COLUMNS,
)


def write_values(path: Path, subject: Subject) -> None:
    subject.require_examinations()
    patient = subject.chart.patient
    who: Record = {"patient": patient.identity.patient_id, "simulated": "yes" if patient.simulated else None}
    records = (
        record | who
        for eye in subject.eyes
        for record in (*_records(eye), *macula_records(subject, eye), *acuity_records(subject, eye))
    )
    write_records(path, _COLUMNS, records)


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
                "inputs_used": " ".join(estimate.inputs_used),
                "choice": None if estimate.choice is None else round(float(estimate.choice[i]), 2),
                "note": " ".join((*estimate.notes, RESEARCH_NOTICE)) if i == 0 else None,
            }
    elif eye.visit.photograph:
        yield {"eye": side.value, "source": "no estimate", "note": eye.refusal}


def _points(field: Field, eye: Eye, when: VisitTime, source: str) -> Iterator[Record]:
    """As the patient sees them."""
    for number, (x_deg, y_deg) in enumerate(field.grid.xy_deg, start=1):
        yield dated_record(eye, source, when) | {
            "pattern": field.grid.name,
            "scale": field.scale.value,
            "point": number,
            "x_deg": int(x_deg) * eye.x_sign,
            "y_deg": int(y_deg),
        }
