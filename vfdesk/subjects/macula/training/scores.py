"""How well thin ganglion cell layers mark field defects: the analysis of Tong et al. 2022.

Every interval resamples patients, since an eye's 80 points are far from independent.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Example
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.macular_grid import has_contiguous_pair
from vfdesk.subjects.macula.results.norms import LIMITS_PERCENT, SEPARATIONS
from vfdesk.subjects.macula.training.cohort import MacularExample

Figures = dict[str, Any]

_NOTE = (
    "The model is the pattern of d′ = 1 at the 5th percentile. Youden's cut-offs are chosen on these very "
    "eyes, so their figures flatter."
)


class PointOutcomes:
    """What is known of each point, as examples × points. Healthy eyes count as normal, and are kept apart."""

    def __init__(self, examples: Sequence[MacularExample]) -> None:
        measured = np.isfinite([example.um for example in examples])
        healthy = np.array([[example.healthy] for example in examples])
        defects = np.array([example.defects for example in examples])
        self.healthy = measured & healthy
        self.defective = measured & ~healthy & (defects == 1)
        self.intact = measured & ~healthy & (defects == 0)
        self.patients = np.array([example.patient for example in examples])
        self.bootstrap = PatientBootstrap.of(examples)

    def share(self, marked: Flags, among: Flags) -> Floats:
        """The share of those points that is marked, in the cohort and then in each resample."""
        counts = (flags.reshape(len(flags), -1).sum(axis=1) for flags in (marked & among, among))
        hits, total = map(self.bootstrap.means, counts)
        with np.errstate(invalid="ignore"):
            return hits / total

    def accuracy(self, thin: Flags, within: Flags | bool = True) -> dict[str, Floats]:
        groups = {
            "defect_sensitivity": (thin, self.defective),
            "defect_specificity": (~thin, self.intact),
            "healthy_specificity": (~thin, self.healthy),
        }
        return {
            key: self.share(right, among & within) for key, (right, among) in groups.items() if among.any()
        }

    def concordance(self, thin: Flags) -> dict[str, Floats]:
        """The shares of eyes in which two contiguous points are thin, with a defect and without."""
        has_defect = self.defective.any(axis=1)
        groups = {
            "concordance": (self.defective, has_defect),
            "thin_without_defect": (self.intact, self.intact.any(axis=1) & ~has_defect),
        }
        return {
            key: self.share(has_contiguous_pair(thin & points), eyes)
            for key, (points, eyes) in groups.items()
            if eyes.any()
        }

    def summary(self, thin: Flags) -> Figures:
        return self.bootstrap.entries(self.accuracy(thin) | self.concordance(thin))


def score_maculae(examples: Sequence[MacularExample], answers: Answers) -> Figures:
    outcomes, methods, clusters = PointOutcomes(examples), [], []
    for percent in LIMITS_PERCENT:
        by_points = answers["pointwise"] < percent
        methods.append({"separation": None, "limit": percent} | outcomes.summary(by_points))
        theirs = outcomes.accuracy(by_points)
        for place, separation in enumerate(SEPARATIONS):
            thin = answers["percentile"][:, place] < percent
            gains = {f"{key}_gain": own - theirs[key] for key, own in outcomes.accuracy(thin).items()}
            named = {"separation": separation, "limit": percent}
            methods.append(named | outcomes.summary(thin) | outcomes.bootstrap.entries(gains))
    for place, separation in enumerate(SEPARATIONS):
        own = (answers[key][:, place] for key in ("cluster", "corrected_um", "percentile"))
        figures, under_cut_off = _by_cluster(outcomes, *own)
        clusters += [{"separation": separation} | one for one in figures]
        if outcomes.defective.any():
            methods.append({"separation": separation, "limit": "youden"} | outcomes.summary(under_cut_off))
    tested = outcomes.defective | outcomes.intact
    return {
        **outcomes.summary(answers["percentile"][:, 0] < 5),
        **outcomes.bootstrap.entries(
            {"defect_share": outcomes.share(outcomes.defective, tested)} if tested.any() else {}
        ),
        "healthy_eyes": int(outcomes.healthy.any(axis=1).sum()),
        "eyes_with_fields": int(tested.any(axis=1).sum()),
        "eyes_with_defects": int(outcomes.defective.any(axis=1).sum()),
        "limit_methods": methods,
        "clusters": clusters,
        "note": _NOTE,
        "baseline": {"name": "one 5th percentile for all points"} | outcomes.summary(answers["pooled"] < 5),
    }


def paired_maculae(
    examples: Sequence[MacularExample], answers: Answers, others: Mapping[Example, Answers]
) -> Figures:
    """Compares two sets of norms at d′ = 1 and the 5th percentile, on the eyes that both can be scored on."""
    both = [example for example in examples if example in others]
    outcomes, shared = PointOutcomes(both), [example in others for example in examples]
    own = outcomes.accuracy(answers["percentile"][shared, 0] < 5)
    theirs = outcomes.accuracy(np.array([others[example]["percentile"][0] for example in both]) < 5)
    figures = own | {f"other_{key}": shares for key, shares in theirs.items()}
    figures |= {f"{key}_difference": own[key] - theirs[key] for key in own}
    return {
        "examples": len(both),
        "patients": outcomes.bootstrap.patients,
        **outcomes.bootstrap.entries(figures),
    }


def roc(um: Floats, defective: Flags) -> tuple[Floats, Floats, Floats]:
    """Each cut-off, with the shares of defective and of intact points at or under it."""
    cut_offs_um = np.unique(um)
    found, mistaken = (
        np.searchsorted(np.sort(um[among]), cut_offs_um, "right") / among.sum()
        for among in (defective, ~defective)
    )
    return cut_offs_um, found, mistaken


def _by_cluster(
    outcomes: PointOutcomes, cluster: Floats, um: Floats, percentile: Floats
) -> tuple[list[Figures], Flags]:
    """Each cluster's figures, and the points under its Youden cut-off, or else its 5th percentile."""
    rows, under_cut_off, tested = [], percentile < 5, outcomes.defective | outcomes.intact
    aucs: list[Floats] = []
    by_point = (
        PatientBootstrap(np.repeat(outcomes.patients, tested.sum(axis=1)).tolist()) if tested.any() else None
    )
    for number in np.unique(cluster):
        within = cluster == number
        defective = outcomes.defective[within & tested]
        row: Figures = {"cluster": int(number), "defective_points": int(defective.sum())}
        for percent in LIMITS_PERCENT:
            row[f"limit_{percent}"] = outcomes.bootstrap.entries(
                outcomes.accuracy(percentile < percent, within)
            )
        if by_point and 0 < defective.sum() < len(defective):
            cut_offs_um, found, mistaken = roc(um[within & tested], defective)
            cut_off_um = cut_offs_um[(found - mistaken).argmax()]
            under_cut_off[within] = um[within] <= cut_off_um
            # Points of other clusters share one level, which keeps the resampling small.
            scores = np.where(within, -um.round(1), 0)[tested]
            aucs.append(by_point.auc(scores, outcomes.defective[tested], within[tested]))
            row |= by_point.entry("auc", aucs[-1]) | by_point.entry("auc_less_central", aucs[-1] - aucs[0])
            row["youden_um"] = round(float(cut_off_um), 1)
            row["youden_percentile"] = round(float(percentile[within & (um == cut_off_um)][0]), 2)
        rows.append(row)
    return rows, under_cut_off
