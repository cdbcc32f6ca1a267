"""Writes an acuity as JSON, in every notation."""

from typing import Any

from vfdesk.console.output import rounded
from vfdesk.exams.acuity import Acuity, decimal_of_logmar, snellen_text


def notations_json(logmar: float | None) -> dict[str, Any]:
    if logmar is None:
        return dict.fromkeys(("logmar", "decimal", "snellen", "snellen_feet"))
    return {
        "logmar": round(logmar, 3),
        "decimal": round(decimal_of_logmar(logmar), 3),
        "snellen": snellen_text(logmar, 6),
        "snellen_feet": snellen_text(logmar, 20),
    }


def measured_json(acuity: Acuity) -> dict[str, Any]:
    return {"written": acuity.written, "letters": rounded(acuity.letters, 1)} | notations_json(acuity.logmar)
