"""`vfdesk progression`: the trends of each series in a file."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from vfdesk.console.norms_option import ClinicNormsOption, norms_for_command
from vfdesk.console.output import JsonOption, LibraryOption, Output, identity_json, rounded
from vfdesk.exams.reading import Rejected
from vfdesk.exams.series import FieldSeries, SeriesRole, SeriesVisit
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.progression import Progression
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.perimetry.trends import Slopes, Trend

_DIGITS = 4


def series_json(series: FieldSeries) -> dict[str, Any]:
    found = series.progression
    record = {
        "eye": series.eye.value,
        "pattern": series.grid.pattern,
        "stimulus_size": series.grid.stimulus_size,
        "scale": series.scale.value,
        "tests": found.tests if found else 0,
        "span_years": rounded(found.span_years) if found else None,
        "enough_data": bool(found and found.enough_data),
        **_trend("md", found.md if found else None),
        **_trend("vfi", found.vfi if found else None),
        **_trend("ms", found.ms if found else None),
        "poplr_p": _p(found.poplr.p) if found and found.poplr else None,
        **_trend("recent_md", series.recent_md),
        "alerts": [{"code": alert.code, "text": alert.text} for alert in series.alerts],
        "unreliable_left_out": sum(visit.role is SeriesRole.UNRELIABLE for visit in series.visits),
        "norms": list(series.norms),
        "notes": list(series.notes),
        "visits": [_visit(visit) for visit in series.visits],
    }
    return record | (_details(series, found) if found else {})


def _details(series: FieldSeries, found: Progression) -> dict[str, Any]:
    regions = usual_regions(series.grid)
    details: dict[str, Any] = {"course": found.course, "change_from_baseline": found.alert}
    if series.scale is Scale.OCTOPUS:
        details |= _trend("mean_defect", found.md and found.md.negated())
    if test := found.poplr:
        details |= {"poplr_s": rounded(test.s, _DIGITS), "permutations": test.orders, "exact": test.exact}
    return details | {
        "slopes_of": "td" if found.age_corrected else "db",
        f"{regions.unit}s": [
            {"name": region.name} | _slope(found.regions, i) for i, region in enumerate(regions.regions)
        ],
        "points": [
            {"x": int(x) * series.eye.x_sign, "y": int(y)} | _slope(found.points, i)
            for i, (x, y) in enumerate(series.grid.xy_deg)
        ],
    }


def slope_json(name: str, trend: Trend | None) -> dict[str, float | None]:
    values = (trend.per_year, *trend.interval_per_year) if trend else (None, None, None)
    keys = (f"{name}_slope", f"{name}_slope_low", f"{name}_slope_high")
    return {key: rounded(value, _DIGITS) for key, value in zip(keys, values, strict=True)}


def _trend(name: str, trend: Trend | None) -> dict[str, float | None]:
    return slope_json(name, trend) | {f"{name}_p": _p(trend.p_decline) if trend else None}


def _slope(slopes: Slopes, place: int) -> dict[str, float | None]:
    return {"slope": rounded(slopes.per_year[place], _DIGITS), "p": _p(slopes.p_decline[place])}


def _p(p: float) -> float | None:
    return None if math.isnan(p) else float(f"{p:.5g}")


def _visit(visit: SeriesVisit) -> dict[str, Any]:
    analysis, change = visit.analysed.analysis, visit.change
    return {
        "date": visit.when.date and visit.when.date.isoformat(),
        "years": visit.when.years,
        "role": visit.role.value,
        "ms": rounded(analysis.ms_db) if analysis else None,
        "md": rounded(analysis.md_db) if analysis else None,
        "vfi": rounded(analysis.vfi_percent) if analysis else None,
        "reliability_flags": list(visit.analysed.reliability_flags),
        "strategy_changed": visit.strategy_changed,
        "points_changed": change and int((change.runs > 0).sum()),
        "change_from_baseline": change and change.alert,
    }


def progression(
    table: Annotated[Path, typer.Argument(help="A field table, or an export that holds many tests.")],
    clinic_norms: ClinicNormsOption = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compute the trends of each series, and its change from baseline."""

    from vfdesk.clinic.file_follow_up import series_in_file
    from vfdesk.exams.series_wording import progression_facts

    with Output(as_json) as output:
        for case in series_in_file(table, norms_for_command(clinic_norms, library, output)):
            if isinstance(case, Rejected):
                output.refusal(case.case_id, case.message)
                continue
            series, who = case.series, identity_json(case.case_id, case.identity)
            lines = [" ".join((*who.values(), series.eye.value, series.label))]
            lines += [f"{label}: {value}" for label, value in progression_facts(series)]
            lines += [f"ALERT, {alert.code.label}: {alert.text}" for alert in series.alerts]
            lines += [*(f"Norms: {name}" for name in series.norms), *series.notes]
            output.case(who | series_json(series), "\n  ".join(lines), case.simulated)
