"""Everything that is scored of one example, from a network in training and from a finished model alike."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np

from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.screening import POINTS
from vfdesk.subjects.screening.card import SCREENING, Arrays, Outputs
from vfdesk.subjects.screening.inference.look_up import LookUp, served
from vfdesk.subjects.screening.inference.model import each_flipped
from vfdesk.subjects.screening.training.cohort import ScreeningExample

WRONG_SHARE = 0.05
BASELINE = "baseline_"  # before the keys of the look-up's answers
BY_COUNT = "by_count"  # which of them users get. Answers of 0.1.0 have no such key, and no look-up's.

Run = Callable[[Flags, Floats], Arrays]  # from answers and ages to outputs


def raw_answers(run: Run, examples: Sequence[ScreeningExample], outputs: Outputs) -> Answers:
    """Keys without a prefix come from the independent answers."""
    seen, own = (np.array([getattr(e, which).seen for e in examples]) for which in ("independent", "own"))
    ages_years = np.array([example.independent.age_years for example in examples])
    own_ages_years = np.array([example.own.age_years for example in examples])
    wrong = np.array([_wrong_points(example) for example in examples])
    same, erring = run(own, own_ages_years), run(seen ^ wrong, ages_years)
    answers = run(seen, ages_years) | {
        "same_values": same["values"],
        "same_logits": same["logits"],
        "same_wrong_values": run(own ^ wrong, own_ages_years)["values"],
        **{f"wrong_{key}": values for key, values in erring.items() if key != "classes"},
    }
    if not outputs.maps:
        flipped = run(each_flipped(seen), ages_years.repeat(POINTS))["values"]
        answers["flipped_values"] = flipped.reshape(len(examples), POINTS, -1)
    return answers


def look_up_answers(look_up: LookUp, examples: Sequence[ScreeningExample], outputs: Outputs) -> Answers:
    def run(seen: Flags, _ages_years: Floats) -> Arrays:
        found = look_up.answers(seen)
        return found | {"logits": found["chances"]}  # they are only ranked

    answers = raw_answers(run, examples, outputs)
    del answers["logits"], answers["wrong_logits"]
    return {BASELINE + key: values for key, values in answers.items()}


def served_values(answers: Answers, outputs: Outputs) -> Floats:
    """The quantities as users get them, for one example or for many."""
    if BY_COUNT not in answers:
        return answers["values"]
    return served(answers, {"values": answers[f"{BASELINE}values"]}, answers[BY_COUNT] > 0, outputs)["values"]


def _wrong_points(example: ScreeningExample) -> Flags:
    """Draws the points that get a wrong response. They are the same in any cohort and on any run."""
    seed = zlib.crc32(example.input_key(SCREENING).encode())
    return np.random.default_rng(seed).random(POINTS) < WRONG_SHARE
