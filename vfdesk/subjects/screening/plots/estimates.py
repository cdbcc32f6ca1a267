"""What a screening test says of the field, beside what the perimeter measured."""

from dataclasses import dataclass

import numpy as np

from vfdesk.exams.screening import FAST_VFI_PER_YEAR, SLOPE_RULE, ScreenedVisit, ScreeningEstimate
from vfdesk.exams.wording import level
from vfdesk.perimetry.grids import GRID_24_2, Floats
from vfdesk.perimetry.hemifield import Hemifield
from vfdesk.perimetry.progression import FAST_DB_PER_YEAR
from vfdesk.phrases import joined, phrase
from vfdesk.plots.deviation_maps import DeviationMaps, probability_plot
from vfdesk.plots.facts import Facts
from vfdesk.plots.panel import Message, Panel, Plot
from vfdesk.plots.screening_points import stored_answers_plot
from vfdesk.subjects.screening.plots.intervals import IntervalBars

_TITLES = ("Total deviation", "Pattern deviation")
_NO_FIELD = "This eye has no Humphrey 24-2 to set beside the estimate."
_NO_PATTERN = "Not shown: with an estimated loss of over 20 dB, local loss cannot be told from general loss."


@dataclass(frozen=True, slots=True)
class ScreeningPlots:
    visit: ScreenedVisit

    @property
    def source(self) -> str:
        synthesised = self.visit.screened.test.synthesised
        return "From SYNTHESISED answers" if synthesised else "From the screening test"

    def answers(self) -> Plot:
        visit = self.visit
        return stored_answers_plot(visit.screened.test, visit.eye, visit.when, visit.left_out)

    def estimated_maps(self) -> list[Plot]:
        present = self.visit.screened.present
        return list(map(self._estimated_map, _TITLES, (present.td_levels, present.pd_levels)))

    def _estimated_map(self, title: str, levels: Floats | None) -> Plot:
        panel = Panel(title, self.visit.eye, self.source, estimated=True)
        if levels is None:
            return Message(panel, _NO_PATTERN)
        tips = tuple(
            "Not analysed" if np.isnan(rare) else phrase("Estimated: {}", level(rare) or "normal")
            for rare in levels
        )
        return probability_plot(panel, GRID_24_2, self.visit.eye, levels, tips)

    def measured_maps(self) -> list[Plot]:
        measured, eye = self.visit.measured, self.visit.eye
        if measured is None:
            return [Message(Panel(title, eye, "Measured"), _NO_FIELD) for title in _TITLES]
        maps = DeviationMaps(
            measured.analysis, eye, subtitle=phrase("Measured {}, {}", measured.when, measured.distance)
        )
        return [maps.total_probability(_TITLES[0]), maps.pattern_probability(_TITLES[1])]

    def present(self) -> Plot:
        values, outcomes, caption = {}, {}, ""
        if measured := self.visit.measured:
            analysis, caption = measured.analysis, phrase(" · tick: measured {}", measured.when)
            values = {"md": analysis.md_db, "psd": analysis.spread_db, "vfi": analysis.vfi_percent}
            outcomes = {"hemifield_outside": _was(analysis.hemifield is Hemifield.OUTSIDE)}
        panel = Panel(
            "The full field", self.visit.eye, self.source, (phrase("90% intervals{}", caption),), True
        )
        return IntervalBars(panel, self.visit.screened.present, values, outcomes)

    def past(self) -> Plot:
        past, slopes = self.visit.screened.past, self.visit.measured.slopes if self.visit.measured else {}
        caption = "90% intervals" + (" · tick: measured slope" if slopes else "")
        subtitle = "Up to this test. It is not a forecast."
        panel = Panel("How it has been changing", self.visit.eye, subtitle, (caption,), True)
        limits = {"md": FAST_DB_PER_YEAR, "vfi": FAST_VFI_PER_YEAR} if slopes else {}
        outcomes = {f"{key}_fast": _was(slopes[f"{key}_slope"] < limit) for key, limit in limits.items()}
        return IntervalBars(panel, past, slopes, outcomes)

    def notes(self) -> Facts:
        screened = self.visit.screened
        facts = {
            "Note": joined(" ", screened.notes),
            "Models": joined("; ", map(_model, (screened.present, screened.past))),
            "Inputs": phrase("28 answers, and an age of {}", int(screened.test.age_years or 0)),
            "Slopes": SLOPE_RULE,
        }
        return Facts(Panel("About these estimates"), {k: text for k, text in facts.items() if text}, 48)


def _was(happened: bool) -> str:
    return phrase("measured: {}", "yes" if happened else "no")


def _model(estimate: ScreeningEstimate) -> str:
    return f"{estimate.model.name} {estimate.model.version} ({estimate.model.evidence.value})"
