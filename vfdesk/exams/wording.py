"""The words for results, so that the window, the report and the command line say the same."""

import math
from collections.abc import Iterable
from functools import partial

from vfdesk.exams.analysed import AnalysedTest
from vfdesk.exams.field_test import FieldTest
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.norms import NORMAL_LEVEL
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.perimetry.severity import band_of

Facts = list[tuple[str, str]]  # a label and its value

HEMIFIELD_CAVEAT = "The hemifield test uses limits of our own, and can differ from the perimeter's."


def number(value: float | None, digits: int = 2, unit: str = "", sign: str = "-") -> str:
    """Empty for a missing value."""
    if value is None or math.isnan(value):
        return ""
    return f"{round(value, digits) + 0.0:{sign}.{digits}f}".replace("-", "−") + unit


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def percent(probability: float) -> str:
    """Never 0% or 100%: no calibration supports either."""
    return "≤1%" if probability < 0.015 else "≥98%" if probability >= 0.975 else f"{probability:.0%}"


def level(level_percent: float) -> str:
    return f"p<{level_percent:g}%" if level_percent < NORMAL_LEVEL else ""


def index_facts(analysis: FieldAnalysis) -> Facts:
    octopus = analysis.field.scale is Scale.OCTOPUS
    mean_db = analysis.mean_defect_db if octopus else analysis.md_db
    return known(
        [
            ("MS", number(analysis.ms_db, 2, " dB")),
            ("Mean defect" if octopus else "MD", _judged(mean_db, analysis.md_level)),
            ("sLV" if octopus else "PSD", _judged(analysis.spread_db, analysis.spread_level)),
            ("VFI", number(analysis.vfi_percent, 0, "%")),
            ("Hemifield test", analysis.hemifield or ""),
        ]
    )


def severity_facts(analysis: FieldAnalysis) -> Facts:
    if stage := analysis.stage:
        by_md = f" (by MD alone: {stage.by_mean_alone})" if stage.by_mean_alone != stage.name else ""
        return [("Stage", f"{stage.name} {stage.reason}{by_md}"), ("Stage rule", stage.rule)]
    if analysis.has_deviations or math.isnan(analysis.ms_db):
        return []
    return [("Band of MS", band_of(analysis.ms_db, analysis.field.scale).label)]


def region_facts(analysis: FieldAnalysis) -> Facts:
    names = (region.name for region in usual_regions(analysis.field.grid).regions)
    texts = map(partial(_judged, digits=1), analysis.region_td_db, analysis.region_levels)
    return known(zip(names, texts, strict=True))


def conduct_facts(analysed: AnalysedTest) -> Facts:
    """How the test was taken, and how reliably."""
    test, rates = analysed.test, analysed.test.reliability
    named = (
        ("fixation losses", rates.fixation_losses),
        ("false pos.", rates.false_positives),
        ("false neg.", rates.false_negatives),
    )
    stated = ", ".join(f"{name} {rate:.0%}" for name, rate in named if rate is not None)
    duration = "" if test.duration_s is None else "{}:{:02} min".format(*divmod(round(test.duration_s), 60))
    return known(
        [
            ("Age", "" if test.age_years is None else f"{math.floor(test.age_years)} years"),
            ("Method", ", ".join(filter(None, (test.perimeter, test.strategy, duration)))),
            ("Reliability", stated or "not stated"),
            ("Low reliability", ", ".join(analysed.reliability_flags)),
        ]
    )


def device_facts(test: FieldTest) -> Facts:
    if (figures := test.device_figures) is None:
        return []
    octopus, md_db = test.scale is Scale.OCTOPUS, figures.mean_deviation_db
    return known(
        [
            ("Mean defect" if octopus else "MD", number(md_db and -md_db if octopus else md_db, 2, " dB")),
            ("sLV" if octopus else "PSD", number(figures.psd_db, 2, " dB")),
            ("VFI", number(figures.vfi_percent, 0, "%")),
            ("Hemifield test", figures.hemifield),
        ]
    )


def sentence(facts: Facts) -> str:
    return "; ".join(f"{label} {value}" for label, value in facts)


def _judged(value_db: float, level_percent: float, digits: int = 2) -> str:
    return f"{number(value_db, digits, ' dB')}  {level(level_percent)}".strip()


def known(facts: Iterable[tuple[str, str]]) -> Facts:
    return [(label, str(value)) for label, value in facts if value]
