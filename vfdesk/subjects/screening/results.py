"""The words for a screening test's estimates, the same in the window, the report and the command line."""

from vfdesk.exams.screening import FAST_VFI_PER_YEAR, Estimated, ScreeningEstimate
from vfdesk.exams.wording import Facts, number, percent
from vfdesk.perimetry.progression import FAST_DB_PER_YEAR
from vfdesk.phrases import phrase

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


def with_interval(key: str, estimated: Estimated) -> str:
    _, digits, unit = QUANTITIES[key]
    low, high = number(estimated.low, digits), number(estimated.high, digits)
    return phrase("{} ({} to {})", number(estimated.value, digits, unit), low, high)


def estimate_facts(estimate: ScreeningEstimate) -> Facts:
    return [
        *((QUANTITIES[key][0], with_interval(key, value)) for key, value in estimate.values.items()),
        *((CHANCES[key], phrase("chance {}", percent(chance))) for key, chance in estimate.chances.items()),
    ]
