"""The words for results, so that the window, the report and the command line say the same."""

import math
from collections.abc import Iterable
from functools import partial

from vfdesk.exams.analysed import AnalysedTest, Figure
from vfdesk.perimetry.analysis import FieldAnalysis
from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.norms import NORMAL_LEVEL
from vfdesk.perimetry.sectors import usual_regions
from vfdesk.perimetry.severity import band_of
from vfdesk.phrases import joined, phrase

Facts = list[tuple[str, str]]  # a label and its value

HEMIFIELD_CAVEAT = "The hemifield test uses limits of our own, and can differ from the perimeter's."

_FIGURES = {
    "MD": Figure.MD,
    "Mean defect": Figure.MD,
    "PSD": Figure.PSD,
    "sLV": Figure.PSD,
    "VFI": Figure.VFI,
    "Hemifield test": Figure.HEMIFIELD,
}


def number(value: float | None, digits: int = 2, unit: str = "", sign: str = "-") -> str:
    """Formats with a true minus sign. A missing value gives empty text."""
    if value is None or math.isnan(value):
        return ""
    return f"{round(value, digits) + 0.0:{sign}.{digits}f}".replace("-", "−") + unit


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def percent(probability: float) -> str:
    """Formats a chance, never as 0% or 100%: no calibration supports either."""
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


def tested_index_facts(analysed: AnalysedTest) -> Facts:
    """A test's indices. Where some are the perimeter's own, the others are marked as computed."""
    if analysed.analysis is None:
        return device_facts(analysed)
    ours = set(Figure) - set(analysed.from_device) if analysed.from_device else set()
    return [
        (label, f"{text} (computed)" if _FIGURES.get(label) in ours else text)
        for label, text in index_facts(analysed.analysis)
    ]


def field_notes(analysis: FieldAnalysis) -> tuple[str, ...]:
    notes: tuple[str, ...] = ()
    if count := analysis.untested_points:
        too_many = analysis.has_deviations and math.isnan(analysis.md_db)
        effect = "too many for global indices" if too_many else "left out of every index"
        notes += (phrase("Untested points: {}, {}.", count, effect),)
    if analysis.too_advanced_for_pattern:
        notes += ("With a mean loss of over 20 dB, the pattern deviation is not meaningful.",)
    return notes


def severity_facts(analysis: FieldAnalysis) -> Facts:
    if stage := analysis.stage:
        by_md = phrase(" (by MD alone: {})", stage.by_mean_alone) if stage.by_mean_alone != stage.name else ""
        return [("Stage", f"{stage.name} {stage.reason}{by_md}"), ("Stage rule", stage.rule)]
    if not analysis.has_band:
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
    stated = joined(", ", (f"{name} {rate:.0%}" for name, rate in named if rate is not None))
    duration = "" if test.duration_s is None else "{}:{:02} min".format(*divmod(round(test.duration_s), 60))
    return known(
        [
            ("Age", "" if test.age_years is None else phrase("{} years", math.floor(test.age_years))),
            ("Method", joined(", ", filter(None, (test.perimeter, test.strategy, duration)))),
            ("Reliability", stated or "not stated"),
            ("Low reliability", joined(", ", analysed.reliability_flags)),
        ]
    )


def device_facts(analysed: AnalysedTest) -> Facts:
    """The perimeter's own indices that the analysis does not show. For a summary, that is all of them."""
    if (figures := analysed.test.device_figures) is None:
        return []
    octopus, md_db = analysed.test.scale is Scale.OCTOPUS, figures.mean_deviation_db
    mean_db = md_db and -md_db if octopus else md_db
    facts = [
        ("Mean defect" if octopus else "MD", _judged(mean_db, figures.mean_deviation_level)),
        ("sLV" if octopus else "PSD", _judged(figures.psd_db, figures.psd_level)),
        ("VFI", number(figures.vfi_percent, 0, "%")),
        ("Hemifield test", figures.hemifield),
    ]
    return known(fact for fact in facts if _FIGURES[fact[0]] not in analysed.from_device)


def sentence(facts: Facts) -> str:
    return joined("; ", (f"{label} {value}" for label, value in facts))


def _judged(value_db: float | None, level_percent: float | None, digits: int = 2) -> str:
    return f"{number(value_db, digits, ' dB')}  {level(level_percent or NORMAL_LEVEL)}".strip()


def known(facts: Iterable[tuple[str, str]]) -> Facts:
    """Drops the facts that have no value."""
    return [(label, str(value)) for label, value in facts if value]
