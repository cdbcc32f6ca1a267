"""The words for a screening test's estimates, the same in the window, the report and the command line."""

from vfdesk.exams.screening import FAST_VFI_PER_YEAR, ScreeningEstimate
from vfdesk.exams.wording import Facts, number, percent
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.perimetry.progression import FAST_DB_PER_YEAR
from vfdesk.phrases import joined, phrase

# Each quantity's name, digits and unit.
QUANTITIES = {
    "md": ("MD", 1, " dB"),
    "psd": ("PSD", 1, " dB"),
    "vfi": ("VFI", 0, "%"),
    "md_slope": ("Past MD slope", 1, " dB a year"),
    "vfi_slope": ("Past VFI slope", 1, "% a year"),
}
CHANCES = {
    "hemifield_outside": "Hemifield test outside normal limits",
    "md_fast": phrase("MD has been falling by over {:g} dB a year", -FAST_DB_PER_YEAR),
    "vfi_fast": phrase("VFI has been falling by over {:g}% a year", -FAST_VFI_PER_YEAR),
}
SHORT_NAMES = {key: name for key, (name, _, _) in QUANTITIES.items()} | {
    "hemifield_outside": "Hemifield test",
    "md_fast": "Fast fall of MD",
    "vfi_fast": "Fast fall of VFI",
    "td": "Total deviation map",
    "pd": "Pattern deviation map",
}
LOSS_LEVEL_PERCENT = 5
CLEARLY_MORE_POINTS = 5  # of loss in one half of a map than in the other


def answerer(by_count: bool) -> str:
    return "count" if by_count else "network"


def with_interval(estimate: ScreeningEstimate, key: str) -> str:
    (_, digits, unit), found = QUANTITIES[key], estimate.values[key]
    low = number(found.low, digits)
    if estimate.beyond_range:
        return phrase(
            "{} to {} (middle {})", low, number(found.high, digits, unit), number(found.value, digits)
        )
    return phrase("{} ({} to {})", number(found.value, digits, unit), low, number(found.high, digits))


def estimate_facts(estimate: ScreeningEstimate) -> Facts:
    facts = {key: (QUANTITIES[key][0], with_interval(estimate, key)) for key in estimate.values}
    facts |= {key: (CHANCES[key], phrase("chance {}", percent(p))) for key, p in estimate.chances.items()}
    return [
        (name, phrase("{}, by the {}", text, answerer(key in estimate.by_count)))
        for key, (name, text) in facts.items()
    ]


def lost_points(estimate: ScreeningEstimate) -> dict[str, int]:
    """How many points of each quadrant the total deviation map has at p < 5%."""
    assert estimate.td_levels is not None
    lost, (x_deg, y_deg) = estimate.td_levels <= LOSS_LEVEL_PERCENT, GRID_24_2.xy_deg.T
    return {
        f"{half}_{side}": int((lost & in_half & on_side).sum())
        for half, in_half in (("upper", y_deg > 0), ("lower", y_deg < 0))
        for side, on_side in (("nasal", x_deg < 0), ("temporal", x_deg > 0))
    }


def where_loss_lies(estimate: ScreeningEstimate) -> str:
    """A few words, which a count cannot give."""
    upper_nasal, upper_temporal, lower_nasal, lower_temporal = lost = lost_points(estimate).values()
    if not any(lost):
        return "No point at p < 5%"
    if estimate.beyond_range:
        return "Loss throughout the field"
    leads = {
        "upper": upper_nasal + upper_temporal - lower_nasal - lower_temporal,
        "lower": lower_nasal + lower_temporal - upper_nasal - upper_temporal,
        # The nasal side has 28 points, and the temporal side 24.
        "nasal": (upper_nasal + lower_nasal) * 26 / 28 - (upper_temporal + lower_temporal) * 26 / 24,
        "temporal": (upper_temporal + lower_temporal) * 26 / 24 - (upper_nasal + lower_nasal) * 26 / 28,
    }
    if parts := [name for name, lead in leads.items() if lead >= CLEARLY_MORE_POINTS]:
        return phrase("Loss is mostly {}", joined(" ", parts))
    return "No half is clearly worse"


def where_in_full(estimate: ScreeningEstimate) -> str:
    lost = {name.replace("_", " "): count for name, count in lost_points(estimate).items() if count}
    if not lost:
        return phrase("{}.", where_loss_lies(estimate))
    counts = joined(", ", (phrase("{} {}", count, name) for name, count in lost.items()))
    return phrase("{}. Points at p < 5%: {}.", where_loss_lies(estimate), counts)
