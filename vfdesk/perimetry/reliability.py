"""Signs that a test may not show what the eye can see. Only false positives leave it out."""

from vfdesk.phrases import phrase

FALSE_POSITIVE_LIMIT = 0.15
FIXATION_LOSS_LIMIT = 0.20
FALSE_NEGATIVE_LIMIT = 0.33
MLEDL_LIMIT = 0.30  # that paper's, for false positives and for false negatives
HIGHEST_PLAUSIBLE_DB = 40.0


def reliability_flags(
    false_positives: float | None,
    fixation_losses: float | None,
    false_negatives: float | None,
    implausible_points: int,
) -> tuple[str, ...]:
    """Lists a test's signs of unreliability. A rate that is not stated raises none, good or not."""
    rates = (
        ("false positives", false_positives, FALSE_POSITIVE_LIMIT),
        ("fixation losses", fixation_losses, FIXATION_LOSS_LIMIT),
        ("false negatives", false_negatives, FALSE_NEGATIVE_LIMIT),
    )
    flags = [f"{name} {rate:.0%}" for name, rate, limit in rates if rate is not None and rate >= limit]
    if implausible_points:
        points = "1 point" if implausible_points == 1 else phrase("{} points", implausible_points)
        flags.append(phrase("{} above {:g} dB", points, HIGHEST_PLAUSIBLE_DB))
    return tuple(flags)
