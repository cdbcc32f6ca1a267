"""Analysed fields as JSON Lines.

Formatting millions of numbers one by one would take far longer than computing them. Rounded to
hundredths they take few distinct values, so each is formatted once and then looked up.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vfdesk.clinic.field_files import AnalysedCase
from vfdesk.console.output import identity_json, rounded
from vfdesk.exams.analysed import Figure
from vfdesk.exams.field_test import DeviceFigures, FieldTest
from vfdesk.exams.identity import Eye
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.grids import Flags, Floats, Scale
from vfdesk.perimetry.hemifield import hemifield_named
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.perimetry.severity import band_of


def json_arrays(shared: Sequence[Mapping[str, Any]], columns: Mapping[str, Floats | Flags]) -> list[str]:
    """Writes one JSON array for each row of the columns, which are cases × items.

    `shared` has each item's fixed keys. NaN becomes null. A flag's key appears only where it is true.
    """
    cases = len(next(iter(columns.values())))
    pieces = np.empty((cases, len(shared), 1 + len(columns)), dtype=object)
    pieces[:, :, 0] = [
        ("}," if i else "[") + json.dumps(item, separators=(",", ":"))[:-1] for i, item in enumerate(shared)
    ]
    for place, (key, values) in enumerate(columns.items(), 1):
        pieces[:, :, place] = _members(key, values)
    return ["".join(row) + "}]" for row in pieces.reshape(cases, -1).tolist()]


def _members(key: str, values: Floats | Flags) -> NDArray[np.object_]:
    if values.dtype == bool:
        return np.array(["", f',"{key}":true'], dtype=object)[values.astype(np.intp)]
    missing = np.isnan(values)
    hundredths = np.rint(np.where(missing, 0, values) * 100).astype(np.intp)
    lowest = hundredths.min()
    places = np.where(missing, 0, hundredths - lowest + 1)
    texts = np.empty(places.max() + 1, dtype=object)
    texts[0] = f',"{key}":null'
    used = np.flatnonzero(np.bincount(places.ravel())[1:])
    texts[used + 1] = [f',"{key}":{number:g}' for number in ((used + lowest) / 100).tolist()]
    return texts[places]


_encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode


def json_lines(cases: Sequence[AnalysedCase]) -> list[str]:
    """One line for each case, in the order given."""
    batches = defaultdict(list)
    lines = {}
    for place, case in enumerate(cases):
        test = case.analysed.test
        if case.analysed.analysis:
            batches[test.grid, test.scale, case.eye].append((place, case.analysed.analysis))
        else:
            lines[place] = _encode(_head(case) | _NO_INDICES | _summary(test) | {"points": []})
    for (_, _, eye), batch in batches.items():
        places, analyses = zip(*batch, strict=True)
        arrays = _arrays(analyses, eye or Eye.RIGHT)
        for row, (place, indices) in enumerate(zip(places, _indices(analyses), strict=True)):
            members = "".join([f', "{key}": {texts[row]}' for key, texts in arrays.items()])
            lines[place] = f"{_encode(_head(cases[place]) | indices)[:-1]}{members}}}"
    return [lines[place] for place in range(len(cases))]


_NO_INDICES = dict.fromkeys(("ms", "md", "psd", "vfi", "hemifield", "stage"))


def _head(case: AnalysedCase) -> dict[str, Any]:
    test, when = case.analysed.test, case.when
    head: dict[str, Any] = {
        **identity_json(case.case_id, case.identity),
        "eye": case.eye and case.eye.value,
        "date": when.date.isoformat() if when and when.date else None,
        "years": when and when.years,
        "age": rounded(test.age_years),
        "pattern": test.grid.pattern,
        "stimulus_size": test.grid.stimulus_size,
        "scale": test.scale.value,
        "norms": case.analysed.norms or None,
        "reliability_flags": case.analysed.reliability_flags,
        "notes": case.analysed.notes,
        "from_device": case.analysed.from_device,
        **({"simulated": True} if case.simulated else {}),
    }
    return head | {"device": _device(test, test.device_figures)} if test.device_figures else head


def _device(test: FieldTest, figures: DeviceFigures) -> dict[str, Any]:
    md_db = figures.mean_deviation_db
    octopus = test.scale is Scale.OCTOPUS
    return {
        "md": rounded(md_db),
        "slv" if octopus else "psd": rounded(figures.psd_db),
        "vfi": rounded(figures.vfi_percent),
        "hemifield": figures.hemifield or None,
        "td": _by_point(figures.total_deviation_db),
        "pd": _by_point(figures.pattern_deviation_db),
    } | ({"mean_defect": rounded(md_db and -md_db)} if octopus else {})


def _summary(test: FieldTest) -> dict[str, Any]:
    """A test without points has only the indices that the perimeter stated."""
    figures = test.device_figures or DeviceFigures()
    stated = _device(test, figures) | {"hemifield": hemifield_named(figures.hemifield)}
    stated = {key: value for key, value in stated.items() if value is not None and key not in ("td", "pd")}
    levels = {"md_level": figures.mean_deviation_level, "psd_level": figures.psd_level}
    return stated | levels | {"from_device": [figure for figure in Figure if figure in stated]}


def _by_point(values_db: Floats | None) -> list[float | None] | None:
    return None if values_db is None else list(map(rounded, values_db.tolist()))


def _indices(analyses: Sequence[FieldAnalysis]) -> list[dict[str, Any]]:
    scale = analyses[0].field.scale
    spread = "psd" if scale is Scale.HUMPHREY else "slv"
    names = {
        "ms": "ms_db",
        "md": "md_db",
        spread: "spread_db",
        "vfi": "vfi_percent",
        "gh": "general_height_db",
    }
    names |= {"md_level": "md_level", f"{spread}_level": "spread_level"}
    if scale is Scale.OCTOPUS:
        names["mean_defect"] = "mean_defect_db"
    numbers = np.column_stack([_column(analyses, name) for name in names.values()]).round(2)
    rows = np.where(np.isnan(numbers), np.array(None), numbers).tolist()
    return [
        _NO_INDICES | dict(zip(names, row, strict=True)) | _verdicts(analysis)
        for analysis, row in zip(analyses, rows, strict=True)
    ]


def _verdicts(analysis: FieldAnalysis) -> dict[str, Any]:
    verdicts: dict[str, Any] = {"hemifield": analysis.hemifield}
    if stage := analysis.stage:
        return verdicts | {
            "stage": stage.name,
            "stage_rule": stage.rule,
            "stage_reason": stage.reason,
            "stage_by_md": stage.by_mean_alone,
        }
    if analysis.has_band:
        verdicts["band"] = band_of(analysis.ms_db, analysis.field.scale).label
    return verdicts


def _arrays(analyses: Sequence[FieldAnalysis], eye: Eye) -> dict[str, list[str]]:
    grid = analyses[0].field.grid
    regions = usual_regions(grid)
    by_region = {"ms": "region_ms_db", "td": "region_td_db", "td_level": "region_levels"}
    by_point = {"td": "td_db", "pd": "pd_db", "td_level": "td_levels", "pd_level": "pd_levels"}
    return {
        f"{regions.unit}s": json_arrays(
            [
                {"name": region.name} | ({"derived": True} if regions.derived else {})
                for region in regions.regions
            ],
            {key: _column(analyses, name) for key, name in by_region.items()},
        ),
        "points": json_arrays(
            [{"x": int(x) * eye.x_sign, "y": int(y)} for x, y in grid.xy_deg],
            {
                "db": np.array([analysis.field.db for analysis in analyses]),
                "not_seen": np.array([analysis.field.not_seen for analysis in analyses]),
            }
            | {key: _column(analyses, name) for key, name in by_point.items()},
        ),
    }


def _column(analyses: Sequence[FieldAnalysis], name: str) -> Floats:
    return np.array([getattr(analysis, name) for analysis in analyses])
