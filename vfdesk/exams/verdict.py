"""Whether a measured field agrees with what the eye's structure predicts."""

from dataclasses import dataclass

import numpy as np

from vfdesk.exams.analysed import AnalysedEstimate, AnalysedTest
from vfdesk.exams.estimate import MS_QUANTILE_LEVELS
from vfdesk.exams.wording import number
from vfdesk.perimetry.grids import hemifield_difference_db
from vfdesk.phrases import joined, phrase

# Together these two alarm on under a tenth of true pairs.
_MD_LEVELS = (0.03, 0.97)
_HEMIFIELD_MARGINS = 2.0
_WIDEST_MD_INTERVAL_DB = 20.0  # with a wider one, agreement would say nothing
MOST_YEARS_APART = 2.0

_IF_WORSE = "Consider the wrong patient or eye, an unreliable test, cataract, or another disease."
_IF_BETTER = (
    "Consider the wrong patient or eye, false positives, or early damage that the field does not yet show."
)


@dataclass(frozen=True, slots=True)
class Verdict:
    sentence: str
    advice: str = ""
    gap_db: float = 0.0  # measured less estimated MD
    # The gap over the largest that is usual, overall or between the hemifields. None if it cannot be judged.
    surprise: float | None = None

    @property
    def disagrees(self) -> bool:
        return self.surprise is not None and self.surprise > 1

    @property
    def text(self) -> str:
        return f"{self.sentence} {self.advice}".rstrip()


def verdict_on(estimated: AnalysedEstimate, test: AnalysedTest, years_apart: float | None = 0.0) -> Verdict:
    """Judges a test against an estimate, which the caller has converted to the test's kind if it can."""
    measured, analysis = test.analysis, estimated.analysis
    if measured is None or np.isnan(measured.md_db) or np.isnan(analysis.md_db):
        return Verdict("Field and structure cannot be compared without normal values and the age.")
    if years_apart is None or abs(years_apart) > MOST_YEARS_APART:
        return Verdict("The test and the images are too far apart in time to be compared.")
    gap_db = measured.md_db - analysis.md_db
    usual_db = np.interp(_MD_LEVELS, MS_QUANTILE_LEVELS, estimated.md_quantiles_db) - analysis.md_db
    overall = abs(gap_db) / max(1.0, abs(float(usual_db[int(gap_db > 0)])))
    sides_gap_db = hemifield_difference_db(measured.field.grid, measured.td_db) - estimated.hemifield_db
    surprise = max(overall, abs(sides_gap_db) / (_HEMIFIELD_MARGINS * estimated.hemifield_margin_db))
    if surprise > 1:
        where, off_db = "", gap_db
        if overall <= 1:
            halves = {"superior": gap_db + sides_gap_db / 2, "inferior": gap_db - sides_gap_db / 2}
            half = max(halves, key=lambda name: abs(halves[name]))
            where, off_db = phrase(" in the {} hemifield", half), halves[half]
        side, advice = ("worse", _IF_WORSE) if off_db < 0 else ("better", _IF_BETTER)
        if test.reliability_flags:
            advice = phrase(
                "The test may be unreliable ({}). {}", joined(", ", test.reliability_flags), advice
            )
        sentence = phrase(
            "The field is {} dB {} than the structure explains{}.", number(abs(off_db), 0), side, where
        )
        return Verdict(sentence, advice, gap_db, surprise)
    low_db, high_db = estimated.md_interval_db
    if estimated.estimate.sources_conflict or high_db - low_db > _WIDEST_MD_INTERVAL_DB:
        return Verdict(
            "The estimate is too uncertain to tell whether field and structure agree.", gap_db=gap_db
        )
    return Verdict("No disagreement between field and structure was found.", "", gap_db, surprise)
