"""RNFL thickness against published normal values. Devices differ, so each needs its own."""

from statistics import NormalDist

from vfdesk.exams.scan import Rnfl

CIRRUS_SOURCE = (
    "239 healthy people on Cirrus HD-OCT at seven sites (IOVS, ARVO abstract, article 2380014); "
    "not adjusted for age"
)
_CIRRUS_UM = {
    "mean": NormalDist(93.42, 9.30),
    "superior": NormalDist(117.52, 15.53),
    "inferior": NormalDist(122.76, 15.69),
    "nasal": NormalDist(69.03, 11.90),
    "temporal": NormalDist(64.35, 11.22),
}
LEVELS = (0.01, 0.05)


def thinness_levels(rnfl: Rnfl) -> dict[str, float | None] | None:
    """Gives each part the lowest of `LEVELS` that it falls under. None if the device has no norms."""
    if "cirrus" not in rnfl.device.casefold():
        return None
    shares = {part: _CIRRUS_UM[part].cdf(um) for part, um in rnfl.values_um.items()}
    return {part: next((level for level in LEVELS if share < level), None) for part, share in shares.items()}
