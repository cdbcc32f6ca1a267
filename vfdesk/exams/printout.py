"""A PDF from a device or from anywhere else, and the values that its text proposes."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from vfdesk.exams.field_test import FieldTest
from vfdesk.exams.gcipl import GCIPL_PARTS, StatedGcipl
from vfdesk.exams.reading import Reading
from vfdesk.exams.scan import QUADRANTS, Rnfl, RnflOrigin
from vfdesk.phrases import phrase


class PrintoutOrigin(Enum):
    HUMPHREY = "Humphrey printout"
    CIRRUS = "Cirrus printout"
    SPECTRALIS = "Spectralis printout"
    VFDESK = "vfdesk report"  # it may show estimates, so no value is ever taken from it
    OTHER = "Printout"


@dataclass(frozen=True, slots=True)
class PrintoutFacts:
    """What is known of a PDF without opening it again."""

    page_count: int
    origin: PrintoutOrigin
    is_of_both_eyes: bool = False
    proposal_count: int = 0

    @property
    def label(self) -> str:
        pages = "1 page" if self.page_count == 1 else phrase("{} pages", self.page_count)
        return phrase("{}, {}", self.origin.value, pages)


class PrintedLayer(Enum):
    RNFL = "RNFL"
    GCIPL = "GCIPL"

    @property
    def parts(self) -> tuple[str, ...]:
        return ("mean", *QUADRANTS) if self is PrintedLayer.RNFL else GCIPL_PARTS


@dataclass(frozen=True, slots=True, eq=False)
class Thicknesses:
    """An OCT report's figures for one eye, of which any may be missing."""

    layer: PrintedLayer
    device: str
    values_um: Mapping[str, float]

    @property
    def missing(self) -> list[str]:
        needed = self.layer.parts if self.layer is PrintedLayer.RNFL else ("mean",)
        return [name for name in needed if name not in self.values_um]

    def measured(self) -> Rnfl | StatedGcipl:
        """Refuses values that no eye has. Nothing may be `missing`."""
        if self.layer is PrintedLayer.GCIPL:
            return StatedGcipl(self.values_um, self.device)
        mean, temporal, superior, nasal, inferior = (self.values_um[name] for name in self.layer.parts)
        return Rnfl(mean, temporal, superior, nasal, inferior, RnflOrigin.PRINTOUT, self.device)


@dataclass(frozen=True, slots=True, eq=False)
class Proposal:
    """What a page seems to say. It is no examination until a person has confirmed it."""

    page: int  # from 1
    reading: Reading[FieldTest | Thicknesses]  # a point that could not be read is NaN
    notes: tuple[str, ...] = ()
    # Fixation losses, false positives and false negatives as the page has them, such as 1/14.
    printed_shares: tuple[str, str, str] = ("", "", "")

    @property
    def label(self) -> str:
        values, eye = self.reading.content, self.reading.eye
        what = phrase("{} field", values.grid.name) if isinstance(values, FieldTest) else values.layer.value
        return phrase("{}, {}, page {}", what, eye.value if eye else "eye unclear", self.page)


@dataclass(frozen=True, slots=True, eq=False)
class Printout:
    facts: PrintoutFacts
    pdf: bytes
    proposals: tuple[Proposal, ...]
    notes: tuple[str, ...]  # why something is not proposed
