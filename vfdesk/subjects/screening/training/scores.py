"""The screening models' figures. Unless a key says `same_test`, answers are not from the scored field."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from vfdesk.exams.identity import DAYS_PER_YEAR
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.indices import PATTERN_DEVIATION_FLOOR_DB
from vfdesk.subjects.screening.card import MAP_LEVELS, Outputs
from vfdesk.subjects.screening.inference.atlas import EVEN_SHARE
from vfdesk.subjects.screening.training.cohort import ScreeningExample, judged_rows, targets_of

Figures = dict[str, Any]

ADVANCED_MD_DB = -12.0
_CHANCE_EDGES = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
_BASELINE = (
    "the training set's median or share, a map without loss, and for an AUC the count of missed points"
)


def score_screening(examples: Sequence[ScreeningExample], answers: Answers, outputs: Outputs) -> Figures:
    judged = judged_rows(examples)
    chosen = [example for example, is_judged in zip(examples, judged, strict=True) if is_judged]
    return _Scoring(chosen, {key: values[judged] for key, values in answers.items()}, outputs).figures()


def paired_screening(
    examples: Sequence[ScreeningExample],
    answers: Answers,
    others: Mapping[Example, Answers],
    outputs: Outputs,
) -> Figures:
    """One model's errors in MD, or in its slope, less another's: below zero, the first is better."""
    rows = [row for row, example in enumerate(examples) if example in others]
    rows = list(compress(rows, judged_rows([examples[row] for row in rows])))
    shared = [examples[row] for row in rows]
    measured = targets_of(shared, outputs.names)[:, 0]
    own = np.abs(answers["values"][rows, 0] - measured)
    other = np.abs([others[example]["values"][0] for example in shared] - measured)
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
    def __init__(self, examples: list[ScreeningExample], answers: Answers, outputs: Outputs) -> None:
        self.examples, self.answers, self.outputs = examples, answers, outputs
        self.resampling = PatientBootstrap.of(examples)
        self.measured = targets_of(examples, outputs.names)
        self.missed = np.array([(~example.independent.seen).sum() for example in examples], dtype=float)
        self.own: Figures = {}
        self.baseline: Figures = {"name": _BASELINE}

    def figures(self) -> Figures:
        for column, name in enumerate(self.outputs.names):
            self._quantity(column, name)
        for column, name in enumerate(self.outputs.chances):
            self._chance(column, name)
        if self.outputs.maps:
            self._maps()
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
            if self.examples[0].real
            else f"were synthesised from the eye's neighbouring test, a median of {gap_days:.0f} days away"
        )
        return {
            "patients": self.resampling.patients,
            "eyes": len({(example.patient, example.eye) for example in self.examples}),
            "examples": len(self.examples),
            "note": f"Unless a figure says otherwise, the answers {source}.",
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

    def _errors(self, key: str, column: int) -> Floats:
        return self.answers[key][:, column] - self.measured[:, column]

    def _covered(self, prefix: str, column: int) -> Flags:
        return (self._errors(f"{prefix}low", column) <= 1e-6) & (
            self._errors(f"{prefix}high", column) >= -1e-6
        )

    def _quantity(self, column: int, name: str) -> None:
        trivial = self._mean(np.abs(self._errors("baseline_values", column)))
        suffixes = {"": "", "same_": "_same_test", "wrong_": "_wrong", "same_wrong_": "_same_test_wrong"}
        for prefix, suffix in suffixes.items():
            errors = self._errors(f"{prefix}values", column)
            self._add(f"{name}_mae{suffix}", self._mean(np.abs(errors)), trivial)
        self._add(f"{name}_coverage", self._mean(self._covered("", column)))
        self._add(f"{name}_coverage_wrong", self._mean(self._covered("wrong_", column)))
        self._add(f"{name}_width", self._mean((self.answers["high"] - self.answers["low"])[:, column]))

    def _chance(self, column: int, name: str) -> None:
        happened, auc = targets_of(self.examples, [name])[:, 0] > 0, self.resampling.auc
        chances, shares = (self.answers[key][:, column] for key in ("chances", "baseline_chances"))
        own_missed = np.array([(~example.own.seen).sum() for example in self.examples], dtype=float)
        self._add(f"{name}_auc", auc(chances, happened), auc(self.missed, happened))
        self._add(f"{name}_auc_wrong", auc(self.answers["wrong_chances"][:, column], happened))
        same = auc(self.answers["same_logits"][:, column], happened)
        self._add(f"{name}_auc_same_test", same, auc(own_missed, happened))
        self._add(
            f"{name}_brier", self._mean((chances - happened) ** 2), self._mean((shares - happened) ** 2)
        )
        self._add(f"{name}_share", self._mean(happened))
        bins = np.digitize(chances, _CHANCE_EDGES)
        self.own[f"{name}_reliability"] = [
            {"examples": int(among.sum()), "stated": round(float(chances[among].mean()), 3)}
            | self.resampling.entry("happened", self._mean(happened, among))
            for among in (bins == place for place in np.unique(bins))
        ]

    def _maps(self) -> None:
        measured = np.array([example.classes for example in self.examples])
        shown = self.measured[:, 0] >= PATTERN_DEVIATION_FLOOR_DB
        for place, (name, among) in enumerate({"td": np.ones_like(shown), "pd": shown}.items()):
            truth, estimated = measured[:, place], self.answers["classes"][:, place]
            own, trivial = (
                self._f1(classes, truth, among)
                for classes in (estimated, np.full_like(truth, len(MAP_LEVELS) - 1))
            )
            self._add(f"{name}_macro_f1", own[0], trivial[0])
            self._add(f"{name}_micro_f1", own[1], trivial[1])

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
        errors, trivial = self._errors("values", 0), self._errors("baseline_values", 0)
        advanced = self.measured[:, 0] < ADVANCED_MD_DB
        self._add("md_bias_advanced", self._mean(errors, advanced), self._mean(trivial, advanced))
        self._add("md_coverage_advanced", self._mean(self._covered("", 0), advanced))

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
        """Adds DeepISP's measure: how far the MAE moves when one point is flipped in every test, in %."""
        for column, name in enumerate(self.outputs.names):
            errors = self.answers["flipped_values"][..., column] - self.measured[:, [column]]
            moves = np.abs(np.abs(errors).mean(axis=0) - np.abs(self._errors("values", column)).mean())
            self.own[f"{name}_importance"] = (100 * moves / (moves.sum() or 1)).round(1).tolist()

    def _among_significant(self) -> None:
        """The AUC among significant slopes, as in the paper. It flatters: no screening can tell those."""
        fast, significant = (targets_of(self.examples, ["md_fast", "md_slope_significant"]) > 0).T
        own, trivial = (
            self.resampling.auc(scores, fast, significant)
            for scores in (self.answers["chances"][:, 0], self.missed)
        )
        self._add("md_fast_auc_significant", own, trivial)
