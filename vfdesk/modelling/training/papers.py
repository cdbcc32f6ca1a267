"""A paper's comparison as its subject declares it. Importing this loads no torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from vfdesk.exams.estimate import Evidence
from vfdesk.modelling.training.bootstrap import PatientBootstrap
from vfdesk.modelling.training.cohort import Cohort
from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Floats

# By row and by measure: a figure with its resamples, as `PatientBootstrap` gives it.
Figures = dict[str, dict[str, Floats]]


@dataclass(frozen=True, slots=True)
class Arm:
    """One model that a comparison trains."""

    task: str
    backbone: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    builds_on: str = ""  # an earlier arm, whose weights it starts from
    epochs: int | None = None  # only where the length is what is compared


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    cohort: Cohort
    arms: Mapping[str, Arm]
    measures: Mapping[str, str]  # each one's title, by its JSON key. The first is plotted
    # Takes an arm's name, the examples, its held-out answers and the resampling. Gives its rows, which are
    # usually one under its own name, and before them the baselines'.
    score: Callable[[str, Sequence[Any], Answers, PatientBootstrap], Figures]
    is_scored: Callable[[Any], bool] = lambda _example: True  # the other examples only train
    baselines: Sequence[str]  # the rows that need no network
    against: Mapping[str, str]  # for a row, the one whose figures are subtracted from its own
    published: Mapping[str, Mapping[str, float]]  # by row and measure, where the paper's text states one
    plots: str = ""  # takes a `Reproduction`, and gives the paper's own plots by name
    needs_start: bool = False  # the tasks' default starting weights would differ between the arms
    evidence: Evidence = Evidence.CLINICAL
    limits: tuple[str, ...] = ()  # of the data. They go on each arm's card too
