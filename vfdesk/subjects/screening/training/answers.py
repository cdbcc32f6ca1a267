"""Everything that is scored of one example, from a network in training and from a finished model alike."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np

from vfdesk.modelling.training.held_out import Answers
from vfdesk.perimetry.grids import Flags, Floats
from vfdesk.perimetry.screening import POINTS
from vfdesk.subjects.screening.card import SCREENING, Arrays, Outputs
from vfdesk.subjects.screening.inference.model import each_flipped
from vfdesk.subjects.screening.training.cohort import ScreeningExample

WRONG_SHARE = 0.05

Run = Callable[[Flags, Floats], Arrays]  # from answers and ages to `decoded` outputs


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
        **{f"wrong_{key}": erring[key] for key in ("values", "below", "above", "logits")},
    }
    if not outputs.maps:
        flipped = run(each_flipped(seen), ages_years.repeat(POINTS))["values"]
        answers["flipped_values"] = flipped.reshape(len(examples), POINTS, -1)
    return answers


def _wrong_points(example: ScreeningExample) -> Flags:
    """Draws the points that get a wrong response. They are the same in any cohort and on any run."""
    seed = zlib.crc32(example.input_key(SCREENING).encode())
    return np.random.default_rng(seed).random(POINTS) < WRONG_SHARE
