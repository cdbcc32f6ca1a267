"""Draws a round's cases, and says by what rule and of what cohort."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vfdesk.errors import RefusalError
from vfdesk.exams.grading.design import Visits, generator
from vfdesk.exams.grading.scales import HPA
from vfdesk.exams.identity import Eye
from vfdesk.formats.checksums import file_checksum
from vfdesk.grading.clinic.candidates import EligibleField, Pool, select
from vfdesk.grading.clinic.stages import StageGrader

_FEWEST_FOR_AGES = 5  # the ages of fewer patients would outlive one's erasure


@dataclass(frozen=True, slots=True)
class Sampling:
    size: int | None = None  # at most so many cases, drawn at random
    by_stage: bool = False  # equally many of each stage, as far as each has cases
    # How the cases to draw from were selected.
    visits: Visits = Visits.ALL
    eye: Eye | None = None


def drawn(
    chosen: Sequence[EligibleField], kept: Collection[EligibleField], stager: StageGrader | None, seed: int
) -> Iterator[EligibleField]:
    """Yields the cases in random order. With a stager, each is of the stage that `kept` has fewest of."""
    shuffled = [chosen[i] for i in generator(seed, "sample").permutation(len(chosen))]
    if stager is None:
        yield from shuffled
        return
    waiting = defaultdict(list)
    for candidate in shuffled:
        if (stage := stager.stage(candidate)) is not None:
            waiting[stage].append(candidate)
    if not waiting:
        raise RefusalError(
            "No field has a stage to sample by, which needs its age and normal values",
            "Give them, or sample without regard to stage",
        )
    counts = Counter[int]()
    while stages := [stage for stage, left in waiting.items() if left]:
        stage = min(stages, key=counts.__getitem__)
        yield (candidate := waiting[stage].pop(0))
        counts[stage] += candidate in kept


def sampling_facts(
    sampling: Sampling,
    pool: Pool,
    chosen: Sequence[EligibleField],
    kept: Collection[EligibleField],
    stager: StageGrader,
) -> dict[str, str]:
    """The lines of a round's method that only its set-up knows."""
    norms = sorted({stager.norms(candidate) for candidate in kept} - {""})
    return {
        "Cohort": _cohort(pool, kept, stager),
        "Reliability": f"Tests with {pool.cohorts[0].limits.in_words} stay out, where a rate is stated.",
        "Sampling": _rule(sampling, pool, chosen, kept, stager),
        "Normal values": f"For the stages: {'; '.join(norms)}" if norms else "None, so no field has a stage",
    }


def _cohort(pool: Pool, kept: Collection[EligibleField], stager: StageGrader) -> str:
    sentences = [f"Stages of the measured fields, by mean loss: {_stages(kept, stager)}."]
    histories = {each.patient_id: each.examples[0].history for each in kept}.values()
    if len(ages_years := [h.age_years for h in histories if h.age_years is not None]) >= _FEWEST_FOR_AGES:
        low, median, high = np.percentile(ages_years, [25, 50, 75])
        sentences.append(f"Median age {median:.0f} years, quartiles {low:.0f} and {high:.0f}.")
    if pool.table:
        sentences.append(f"The table's SHA-256 begins {file_checksum(pool.table)[:12]}.")
    return " ".join(sentences)


def _rule(
    sampling: Sampling,
    pool: Pool,
    chosen: Sequence[EligibleField],
    kept: Collection[EligibleField],
    stager: StageGrader,
) -> str:
    filters = ["every visit" if sampling.visits is Visits.ALL else f"each eye's {sampling.visits} visit"]
    filters += [f"{sampling.eye.value} only"] if sampling.eye else []
    filters += ["chosen by hand"] * (
        len(chosen) < len(select(pool.candidates, sampling.visits, eye=sampling.eye))
    )
    selected = f"{len(chosen)} of {len(pool.candidates)} eligible fields were selected: {', '.join(filters)}."
    if sampling.by_stage:
        return (
            f"{selected} Of these ({_stages(chosen, stager)}), {len(kept)} were drawn at random, "
            "equally from each stage while it had cases. Overall figures hold for that mix alone."
        )
    if (sampling.size or len(chosen)) < len(chosen):
        return f"{selected} Of these, {len(kept)} were drawn at random."
    return f"{selected} All that could be estimated were taken."


def _stages(candidates: Collection[EligibleField], stager: StageGrader) -> str:
    counts = Counter(map(stager.stage, candidates))
    named = [f"{counts[stage]} {name.lower()}" for stage, name in enumerate(HPA.names)]
    return ", ".join(named + [f"{counts[None]} without a stage"] * (None in counts))
