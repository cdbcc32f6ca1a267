"""The screening models' figures. Unless a key says `same_test`, answers are not from the scored field."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from vfdesk.exams.identity import DAYS_PER_YEAR
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import GRID_24_2, Flags, Floats
from vfdesk.subjects.screening.card import MAP_LEVELS, Outputs
from vfdesk.subjects.screening.inference.atlas import EVEN_SHARE
from vfdesk.subjects.screening.results import CLEARLY_MORE_POINTS, LOSS_LEVEL_PERCENT, SHORT_NAMES, answerer
from vfdesk.subjects.screening.training.answers import BASELINE, BY_COUNT, served_values
from vfdesk.subjects.screening.training.cohort import ScreeningExample, judged_rows, targets_of
from vfdesk.subjects.screening.training.contest import (
    ADVANCED_MD_DB,
    DIFFERENCE_DIGITS,
    deciding_errors,
    held_out_look_up,
    known_means,
    mapped_rows,
)
from vfdesk.subjects.screening.training.fit_look_up import patient_folds

Figures = dict[str, Any]

_CHANCE_EDGES = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
_BOTH = ("", BASELINE)  # before the keys of the network's answers, and of the look-up's
_LOOK_UP = "a look-up by the count of missed points"
_FOR_MAPS = " (for a map, also by the misses among the three nearest points)"
_FITTED_HERE = ", fitted out of fold on this cohort, as the model holds none"


def score_screening(examples: Sequence[ScreeningExample], answers: Answers, outputs: Outputs) -> Figures:
    """A key's figure is the network's, whichever answers: `answered_by` says that."""
    judged = judged_rows(examples)
    chosen, answers = (
        list(compress(examples, judged)),
        {key: values[judged] for key, values in answers.items()},
    )
    name = _LOOK_UP + _FOR_MAPS * bool(outputs.maps)
    if BY_COUNT not in answers:
        answers |= held_out_look_up(chosen, patient_folds(chosen), outputs)
        answers[BY_COUNT], name = np.zeros((len(chosen), len(outputs.answered))), name + _FITTED_HERE
    return _Scoring(chosen, answers, outputs, name).figures()


def paired_screening(
    examples: Sequence[ScreeningExample],
    answers: Answers,
    others: Mapping[Example, Answers],
    outputs: Outputs,
) -> Figures:
    """One model's errors in MD or its slope, as served, less another's: below zero, the first is better."""
    rows = [row for row, example in enumerate(examples) if example in others]
    rows = list(compress(rows, judged_rows([examples[row] for row in rows])))
    shared = [examples[row] for row in rows]
    measured = targets_of(shared, outputs.names)[:, 0]
    own = np.abs(served_values(answers, outputs)[rows, 0] - measured)
    other = np.abs([served_values(others[example], outputs)[0] for example in shared] - measured)
    resampling = PatientBootstrap.of(shared)
    return {
        "patients": resampling.patients,
        "examples": len(shared),
        "mae": round(float(own.mean()), 3),
        "other_mae": round(float(other.mean()), 3),
        **resampling.mean_entry("mae_difference", own - other),
        "unit": "dB" if outputs.maps else "dB a year",
        "severe_bias": None,
    }


class _Scoring:
    def __init__(
        self, examples: list[ScreeningExample], answers: Answers, outputs: Outputs, baseline: str
    ) -> None:
        self.examples, self.answers, self.outputs = examples, answers, outputs
        self.resampling = PatientBootstrap.of(examples)
        self.measured = targets_of(examples, outputs.names)
        self.missed = np.array([(~example.independent.seen).sum() for example in examples], dtype=float)
        self.own: Figures = {}
        self.baseline: Figures = {"name": baseline}
        self.by_count = dict(zip(outputs.answered, answers[BY_COUNT][0] > 0, strict=True))

    def figures(self) -> Figures:
        self.own["answered_by"] = {name: answerer(by_count) for name, by_count in self.by_count.items()}
        own, counted = (deciding_errors(self.examples, self.answers, self.outputs, p) for p in _BOTH)
        for key in own:
            self._add(key, *(known_means(self.resampling, errors[key]) for errors in (own, counted)))
        for column, name in enumerate(self.outputs.names):
            self._quantity(column, name)
        for column, name in enumerate(self.outputs.chances):
            self._chance(column, name)
        if self.outputs.maps:
            self._maps()
            self._worse_half()
            self._advanced_loss()
            self.own["archetypes"] = [self._later_decline(shares) for shares in self.answers["archetypes"].T]
        else:
            self._flip_importance()
            self._among_significant()
        return self._scope() | self.own | {"baseline": self.baseline}

    def _scope(self) -> Figures:
        gap_days = DAYS_PER_YEAR * np.median([example.neighbour_gap_years for example in self.examples])
        source = (
            "are real screening tests"
            if self.examples[0].was_screened
            else f"were synthesised from the eye's neighbouring test, a median of {gap_days:.0f} days away"
        )
        counted = ", ".join(SHORT_NAMES[name] for name, by_count in self.by_count.items() if by_count)
        served = f" The model's figures are its network's. Users get the baseline's answer for: {counted}."
        return {
            "patients": self.resampling.patients,
            "eyes": len({(example.patient, example.eye) for example in self.examples}),
            "examples": len(self.examples),
            "note": f"Unless a figure says otherwise, the answers {source}." + served * bool(counted),
        }

    def _mean(self, values: Floats | Flags, among: Flags | None = None) -> Floats:
        if among is None:
            return self.resampling.means(values)
        with np.errstate(invalid="ignore"):
            return self.resampling.means(np.where(among, values, 0)) / self.resampling.means(among)

    def _add(self, key: str, own: Floats, baseline: Floats | None = None) -> None:
        self.own |= self.resampling.entry(key, own)
        if baseline is not None:
            self.baseline |= self.resampling.entry(key, baseline)
            self.own |= self.resampling.entry(f"{key}_difference", own - baseline, DIFFERENCE_DIGITS)

    def _errors(self, key: str, column: int) -> Floats:
        return self.answers[key][:, column] - self.measured[:, column]

    def _covered(self, prefix: str, column: int) -> Flags:
        return (self._errors(f"{prefix}low", column) <= 1e-6) & (
            self._errors(f"{prefix}high", column) >= -1e-6
        )

    def _quantity(self, column: int, name: str) -> None:
        suffixes = {"same_": "_same_test", "wrong_": "_wrong", "same_wrong_": "_same_test_wrong"}
        for prefix, suffix in suffixes.items():
            errors = (self._errors(f"{who}{prefix}values", column) for who in _BOTH)
            self._add(f"{name}_mae{suffix}", *(self._mean(np.abs(each)) for each in errors))
        for prefix, suffix in {"": "", "wrong_": "_wrong"}.items():
            self._add(
                f"{name}_coverage{suffix}",
                *(self._mean(self._covered(who + prefix, column)) for who in _BOTH),
            )
        widths = (self.answers[f"{who}high"] - self.answers[f"{who}low"] for who in _BOTH)
        self._add(f"{name}_width", *(self._mean(each[:, column]) for each in widths))

    def _chance(self, column: int, name: str) -> None:
        happened, auc = targets_of(self.examples, [name])[:, 0] > 0, self.resampling.auc
        for key, suffix in {"chances": "", "wrong_chances": "_wrong", "same_logits": "_same_test"}.items():
            aucs = [auc(self.answers[who + key][:, column], happened) for who in _BOTH]
            self._add(f"{name}_auc{suffix}", *aucs)
            if not suffix:
                self._add(f"{name}_auc_bare_count", aucs[0], auc(self.missed, happened))
        self._add(f"{name}_share", self._mean(happened))
        chances = self._served(name, "chances")[:, column]
        bins = np.digitize(chances, _CHANCE_EDGES)
        self.own[f"{name}_reliability"] = [
            {"examples": int(among.sum()), "stated": round(float(chances[among].mean()), 3)}
            | self.resampling.entry("happened", self._mean(happened, among))
            for among in (bins == place for place in np.unique(bins))
        ]

    def _served(self, name: str, key: str) -> Floats:
        return self.answers[BASELINE + key if self.by_count[name] else key]

    def _maps(self) -> None:
        measured = np.array([example.classes for example in self.examples])
        for place, name in enumerate(self.outputs.maps):
            truth, among = measured[:, place], mapped_rows(self.examples, name)
            own, counted = (self._f1(self.answers[f"{who}classes"][:, place], truth, among) for who in _BOTH)
            self._add(f"{name}_macro_f1", own[0], counted[0])
            self._add(f"{name}_micro_f1", own[1], counted[1])

    def _worse_half(self) -> None:
        """How often the total deviation map names the half that is clearly worse. A tie counts half."""
        sides = np.sign(GRID_24_2.xy_deg[~GRID_24_2.blind_spot, 1])

        def upper_lead(classes: Floats) -> Floats:
            return (MAP_LEVELS[classes[:, 0].astype(int)] <= LOSS_LEVEL_PERCENT) @ sides

        measured = upper_lead(np.array([example.classes for example in self.examples]))
        clear = np.abs(measured) >= CLEARLY_MORE_POINTS
        agreements = (np.sign(upper_lead(self.answers[f"{who}classes"]) * measured) for who in _BOTH)
        own, counted = (self._mean((each + 1) / 2, clear) for each in agreements)
        upper = self._mean(measured > 0, clear)
        self._add("worse_half", own, counted)
        self._add("worse_half_commoner", own, upper if upper[0] >= 0.5 else 1 - upper)

    def _f1(self, estimated: Floats, truth: Floats, among: Flags) -> tuple[Floats, Floats]:
        """F1 as the mean over the classes that occur, and over the points."""
        by_class = []
        for level in np.unique([estimated[among], truth[among]]):
            said, was = estimated == level, truth == level
            both, either = ((said & was).sum(axis=1), said.sum(axis=1) + was.sum(axis=1))
            with np.errstate(invalid="ignore"):
                by_class.append(2 * self._mean(both, among) / self._mean(either, among))
        micro = self._mean((estimated == truth).mean(axis=1), among)
        return np.mean(by_class, axis=0) if by_class else micro, micro

    def _advanced_loss(self) -> None:
        advanced = self.measured[:, 0] < ADVANCED_MD_DB
        self._add(
            "md_bias_advanced", *(self._mean(self._errors(f"{who}values", 0), advanced) for who in _BOTH)
        )
        self._add("md_coverage_advanced", *(self._mean(self._covered(who, 0), advanced) for who in _BOTH))

    def _later_decline(self, shares: Floats) -> Figures:
        """The mean MD slope after the test, with more than an even share of an archetype and without."""
        slopes = targets_of(self.examples, ["later_md_slope"])[:, 0]
        high, low = ~np.isnan(slopes) & (shares > EVEN_SHARE), ~np.isnan(slopes) & (shares <= EVEN_SHARE)
        above, others = self._mean(slopes, high), self._mean(slopes, low)
        return {
            "tests_above": int(high.sum()),
            "tests_others": int(low.sum()),
            **self.resampling.entry("slope_above", above),
            **self.resampling.entry("slope_others", others),
            **self.resampling.entry("difference", above - others),
        }

    def _flip_importance(self) -> None:
        """Adds DeepISP's measure: how far the served MAE moves with a point flipped in every test, in %."""
        for column, name in enumerate(self.outputs.names):
            measured = self.measured[:, [column]]
            flipped = np.abs(self._served(name, "flipped_values")[..., column] - measured).mean(axis=0)
            moves = np.abs(flipped - np.abs(self._served(name, "values")[:, [column]] - measured).mean())
            self.own[f"{name}_importance"] = (100 * moves / (moves.sum() or 1)).round(1).tolist()

    def _among_significant(self) -> None:
        """The AUC among significant slopes, as in the paper. It flatters: no screening can tell those."""
        fast, significant = (targets_of(self.examples, ["md_fast", "md_slope_significant"]) > 0).T
        aucs = (self.resampling.auc(self.answers[f"{who}chances"][:, 0], fast, significant) for who in _BOTH)
        self._add("md_fast_auc_significant", *aucs)
