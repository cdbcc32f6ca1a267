"""The JSON that examinations, estimates and histories are kept as.

Libraries outlive releases, so every key is spelled out here and none follows from a name in the code.
"""

import datetime as dt
import math
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from vfdesk.exams.estimate import Evidence, FieldEstimate, GlaucomaChance, ModelStamp, Sides
from vfdesk.exams.field_test import DeviceFigures, FieldTest, Reliability
from vfdesk.exams.history import FINDINGS, Diagnosis, History, IopMethod
from vfdesk.exams.identity import Sex, VisitTime
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.records import Json
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_KEYS, TEST_GRIDS, Floats, Scale
from vfdesk.phrases import Phrase, filled


def visit_columns(when: VisitTime) -> Json:
    return {"date": when.date, "years": when.years}


def listed(values: Floats | None) -> list[float | None] | None:
    return None if values is None else [None if math.isnan(v) else v for v in values.tolist()]


def _array(values: Any) -> Floats:
    return np.array(values, dtype=float)


def _optional_array(values: Any) -> Floats | None:
    return None if values is None else _array(values)


def _field_json(field: Field) -> Json:
    return {"db": listed(field.db), "not_seen": np.flatnonzero(field.not_seen).tolist()}


def _field(stored: Json) -> Field:
    grid = TEST_GRIDS[stored["pattern"]]
    not_seen = np.zeros(len(grid), dtype=bool)
    not_seen[stored["not_seen"]] = True
    return Field(grid, Scale(stored["scale"]), _array(stored["db"]), not_seen)


def field_test_json(test: FieldTest) -> Json:
    return {
        "pattern": GRID_KEYS[test.grid],
        "scale": test.scale.value,
        **(_field_json(test.field) if test.field else {}),
        "age_years": test.age_years,
        "time": test.time_of_day.isoformat() if test.time_of_day else None,
        "strategy": test.strategy,
        "duration_s": test.duration_s,
        "perimeter": test.perimeter,
        "false_positives": test.reliability.false_positives,
        "false_negatives": test.reliability.false_negatives,
        "fixation_losses": test.reliability.fixation_losses,
        "normal_db": listed(test.normal_db),
        "device": _figures_json(test.device_figures) if test.device_figures else None,
    }


def field_test_from(stored: Json) -> FieldTest:
    return FieldTest(
        grid=TEST_GRIDS[stored["pattern"]],
        scale=Scale(stored["scale"]),
        field=_field(stored) if "db" in stored else None,
        age_years=stored["age_years"],
        time_of_day=dt.time.fromisoformat(stored["time"]) if stored["time"] else None,
        strategy=stored["strategy"],
        duration_s=stored["duration_s"],
        perimeter=stored["perimeter"],
        reliability=Reliability(
            false_positives=stored["false_positives"],
            false_negatives=stored["false_negatives"],
            fixation_losses=stored["fixation_losses"],
        ),
        normal_db=_optional_array(stored["normal_db"]),
        device_figures=_figures(stored["device"]) if stored["device"] else None,
    )


def _figures_json(figures: DeviceFigures) -> Json:
    return {
        "mean_deviation_db": figures.mean_deviation_db,
        "psd_db": figures.psd_db,
        "vfi_percent": figures.vfi_percent,
        "hemifield": figures.hemifield,
        "total_deviation_db": listed(figures.total_deviation_db),
        "pattern_deviation_db": listed(figures.pattern_deviation_db),
        "mean_deviation_level": figures.mean_deviation_level,
        "psd_level": figures.psd_level,
        "total_deviation_levels": listed(figures.total_deviation_levels),
        "pattern_deviation_levels": listed(figures.pattern_deviation_levels),
    }


def _figures(stored: Json) -> DeviceFigures:
    return DeviceFigures(
        mean_deviation_db=stored["mean_deviation_db"],
        psd_db=stored["psd_db"],
        vfi_percent=stored["vfi_percent"],
        hemifield=stored["hemifield"],
        total_deviation_db=_optional_array(stored["total_deviation_db"]),
        pattern_deviation_db=_optional_array(stored["pattern_deviation_db"]),
        mean_deviation_level=stored.get("mean_deviation_level"),
        psd_level=stored.get("psd_level"),
        total_deviation_levels=_optional_array(stored.get("total_deviation_levels")),
        pattern_deviation_levels=_optional_array(stored.get("pattern_deviation_levels")),
    )


def rnfl_json(rnfl: Rnfl) -> Json:
    return {
        "mean_um": rnfl.mean_um,
        "tsni_um": [rnfl.temporal_um, rnfl.superior_um, rnfl.nasal_um, rnfl.inferior_um],
        "origin": rnfl.origin.value,
        "device": rnfl.device,
        "profile_um": listed(None if rnfl.profile_um is None else rnfl.profile_um.round(2)),
    }


def rnfl_from(stored: Json) -> Rnfl:
    temporal, superior, nasal, inferior = stored["tsni_um"]
    origin, profile_um = RnflOrigin(stored["origin"]), _optional_array(stored["profile_um"])
    return Rnfl(stored["mean_um"], temporal, superior, nasal, inferior, origin, stored["device"], profile_um)


def box_json(box: DiscBox) -> Json:
    return {"centre_x": float(box.centre_x), "centre_y": float(box.centre_y), "side": float(box.side)}


def box_from(stored: Json) -> DiscBox:
    return DiscBox(stored["centre_x"], stored["centre_y"], stored["side"])


def history_from(stored: Json) -> History:
    """A history is stored as `History.chart_items`, whose keys are the columns of a history table."""
    return History(
        age_years=stored.get("age"),
        iop_mmhg=stored.get("iop"),
        cct_um=stored.get("cct"),
        sex=Sex(stored["sex"]) if "sex" in stored else None,
        diagnosis=Diagnosis(stored["diagnosis"]) if "diagnosis" in stored else None,
        findings={key: stored[key] for key in FINDINGS if key in stored},
        iop_method=IopMethod(stored["iop_method"]) if "iop_method" in stored else None,
        target_iop_mmhg=stored.get("target_iop"),
        next_review=dt.date.fromisoformat(stored["next_review"]) if "next_review" in stored else None,
    )


def estimate_json(estimate: FieldEstimate) -> Json:
    return {
        "pattern": estimate.field.grid.name,
        "scale": estimate.field.scale.value,
        **_field_json(estimate.field),
        "low_db": listed(estimate.low_db),
        "high_db": listed(estimate.high_db),
        "ms_percentiles_db": listed(estimate.ms_quantiles_db),
        "inputs_used": list(estimate.inputs_used),
        "inputs_unused": list(estimate.inputs_unused),
        "years_ahead": estimate.years_ahead,
        "notes": list(estimate.notes),
        "choice": listed(estimate.choice),
        "normal_age_years": estimate.normal_age_years,
        "sides": estimate.sides and list(astuple(estimate.sides)),
        "glaucoma": estimate.glaucoma and list(astuple(estimate.glaucoma)),
        "sources_conflict": estimate.sources_conflict,
    }


def estimate_from(stored: Json, model: ModelStamp) -> FieldEstimate:
    return FieldEstimate(
        field=_field(stored),
        low_db=_array(stored["low_db"]),
        high_db=_array(stored["high_db"]),
        ms_quantiles_db=_array(stored["ms_percentiles_db"]),
        model=model,
        inputs_used=tuple(stored["inputs_used"]),
        inputs_unused=tuple(stored["inputs_unused"]),
        years_ahead=stored["years_ahead"],
        notes=tuple(stored["notes"]),
        choice=_optional_array(stored.get("choice")),
        normal_age_years=stored.get("normal_age_years"),
        sides=Sides(*stored["sides"]) if stored.get("sides") else None,
        glaucoma=GlaucomaChance(*stored["glaucoma"]) if stored.get("glaucoma") else None,
        sources_conflict=stored.get("sources_conflict", False),
    )


def stamped_estimate_json(estimate: FieldEstimate) -> Json:
    """Holds all of an estimate: its model too, and its notes in a form that can still be translated."""
    model = estimate.model
    stamp = [model.name, model.version, model.evidence.value, model.checksum]
    return estimate_json(estimate) | {"model": stamp, "notes": [text_json(note) for note in estimate.notes]}


def stamped_estimate_from(stored: Json) -> FieldEstimate:
    name, version, evidence, checksum = stored["model"]
    estimate = estimate_from(stored, ModelStamp(name, version, Evidence(evidence), checksum))
    return replace(estimate, notes=tuple(map(text_from, stored["notes"])))


def text_json(text: str) -> Any:
    """A phrase is a list of its template and its values."""
    return [text.template, *map(text_json, text.values)] if isinstance(text, Phrase) else text


def text_from(stored: Any) -> str:
    return stored if isinstance(stored, str) else filled(stored[0], tuple(map(text_from, stored[1:])))
