"""An OCT scan of any pattern, and RNFL and GCIPL values that come without a scan."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from vfdesk.exams.gcipl import StatedGcipl
from vfdesk.exams.scan import Rnfl, ScanPattern
from vfdesk.formats.oct.common import USUAL_DEVICES
from vfdesk.formats.values import squeezed
from vfdesk.library.kinds.kind import ExaminationKind
from vfdesk.library.records import Content, Json, ScanFacts, StoredGcipl, StoredRnfl, StoredScan
from vfdesk.library.stored_form import rnfl_from, rnfl_json
from vfdesk.phrases import phrase


class RnflKind(ExaminationKind[Rnfl]):
    name = table_name = "rnfl"
    content_type, stored_type = Rnfl, StoredRnfl
    attribute, chart_attribute = "rnfl", "stated_rnfl"
    mark, legend = "▲", "OCT"
    is_image, feeds_estimates = False, True

    def to_json(self, content: Rnfl) -> Json:
        return rnfl_json(content)

    def from_json(self, stored: Json) -> Rnfl:
        return rnfl_from(stored)

    def label(self, content: Rnfl) -> str:
        return "RNFL values"

    def deidentified(self, content: Rnfl, aliases: dict[str, str]) -> Rnfl:
        return replace(content, device=_make(content.device))

    def table_cells(self, content: Rnfl) -> Json:
        values_um = {f"rnfl_{name}": round(um, 1) for name, um in content.values_um.items()}
        return values_um | {"oct_device": content.device}

    def move_notes(self, before: Rnfl, after: Rnfl, changes_eye: bool) -> Iterator[str]:
        if changes_eye:
            yield "Each quadrant keeps its name: temporal stays temporal."


_RNFL = RnflKind()


class GciplKind(ExaminationKind[StatedGcipl]):
    name = table_name = "gcipl"
    content_type, stored_type = StatedGcipl, StoredGcipl
    attribute, chart_attribute = "gcipl", "stated_gcipl"
    mark, legend = "▲", "OCT"
    is_image = feeds_estimates = False

    def to_json(self, content: StatedGcipl) -> Json:
        return {"values_um": dict(content.values_um), "device": content.device}

    def from_json(self, stored: Json) -> StatedGcipl:
        return StatedGcipl(stored["values_um"], stored["device"])

    def label(self, content: StatedGcipl) -> str:
        return "GCIPL values"

    def deidentified(self, content: StatedGcipl, aliases: dict[str, str]) -> StatedGcipl:
        return replace(content, device=_make(content.device))

    def table_cells(self, content: StatedGcipl) -> Json:
        return {f"gcipl_{name}": um for name, um in content.values_um.items()} | {
            "oct_device": content.device
        }

    def move_notes(self, before: StatedGcipl, after: StatedGcipl, changes_eye: bool) -> Iterator[str]:
        if changes_eye:
            yield "Each sector keeps its name: temporal stays temporal."


class ScanKind(ExaminationKind[ScanFacts]):
    content_type, stored_type = ScanFacts, StoredScan
    attribute, chart_attribute = "facts", "scans"
    mark, legend = "▲", "OCT"
    is_image = feeds_estimates = True
    table_name = _RNFL.table_name

    def __init__(self, pattern: ScanPattern) -> None:
        self.name, self._pattern = pattern.value, pattern

    def holds(self, content: Content) -> bool:
        return isinstance(content, ScanFacts) and content.pattern is self._pattern

    def to_json(self, content: ScanFacts) -> Json:
        return {
            "pattern": content.pattern.value,
            "bscans": content.bscan_count,
            "device": content.device,
            "simulated": content.simulated,
            "rnfl": rnfl_json(content.rnfl) if content.rnfl else None,
            "companions": dict(content.companions),
        } | ({"outer_ring": True} if content.is_outer_ring else {})

    def from_json(self, stored: Json) -> ScanFacts:
        return ScanFacts(
            pattern=ScanPattern(stored["pattern"]),
            bscan_count=stored["bscans"],
            device=stored["device"],
            simulated=stored["simulated"],
            rnfl=rnfl_from(stored["rnfl"]) if stored["rnfl"] else None,
            companions=stored["companions"],
            is_outer_ring=stored.get("outer_ring", False),
        )

    def annotations(self, row: sa.Row[Any]) -> Json:
        return {"landmarks": row.outlines}

    def label(self, content: ScanFacts) -> str:
        return content.pattern.label + (
            phrase(", {} B-scans", content.bscan_count) if content.bscan_count > 1 else ""
        )

    def deidentified(self, content: ScanFacts, aliases: dict[str, str]) -> ScanFacts:
        rnfl = content.rnfl and _RNFL.deidentified(content.rnfl, aliases)
        return replace(content, device=_make(content.device), rnfl=rnfl)

    def table_cells(self, content: ScanFacts) -> Json:
        return _RNFL.table_cells(content.rnfl) if content.rnfl else {}

    def move_notes(self, before: ScanFacts, after: ScanFacts, changes_eye: bool) -> Iterator[str]:
        if before.rnfl and after.rnfl:
            yield from _RNFL.move_notes(before.rnfl, after.rnfl, changes_eye)


def _make(device: str) -> str:
    """Keeps only the device's make, since anything may have been typed or stored with it."""
    makes = (usual for usual in USUAL_DEVICES if squeezed(usual.split()[-1]) in squeezed(device))
    return next(makes, "withheld") if device else ""
