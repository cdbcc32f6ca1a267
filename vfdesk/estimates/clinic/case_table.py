"""A table of cases. It stands apart so that one photograph's estimate need not load the tables' readers."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.cases import EstimateCase
from vfdesk.exams.photograph import Mend
from vfdesk.exams.reading import Rejected
from vfdesk.exams.scan import RNFL_INPUTS
from vfdesk.formats.history_table import read_history
from vfdesk.formats.oct.ring_files import read_ring_files
from vfdesk.formats.rnfl_table import read_dated_rnfl
from vfdesk.formats.table import Row, read_table
from vfdesk.formats.values import quoted
from vfdesk.phrases import phrase

_INPUT_COLUMNS = ("image", "scan", "bscan", *RNFL_INPUTS)


def read_cases(path: Path) -> Iterator[EstimateCase | Rejected]:
    table = read_table(path, expect=("id", "image", "eye"))
    if set(_INPUT_COLUMNS).isdisjoint(table.columns):
        table.require("image")
    for row in table:
        try:
            yield _case(row)
        except RefusalError as error:
            rejected = row.rejected(error)
            yield replace(rejected, case_id=rejected.case_id or Path(row.text("image") or row.place).name)


def _case(row: Row) -> EstimateCase:
    image, ring, notes = row.path("image"), read_ring_files(row), []
    try:
        rnfl = read_dated_rnfl(row)
    except RefusalError as refusal:
        if image is None:
            raise
        rnfl, notes = None, [phrase("{}, so the RNFL values were not used.", refusal.cause)]
    if not (image or ring or rnfl):
        raise row.refusal("no image is named", "Give its path, relative to the table", "image")
    named = image or (ring and ring.scan)
    return EstimateCase(
        case_id=row.text("id") or (named.name if named else row.place),
        image=image,
        eye=row.eye("eye"),
        history=read_history(row),
        years_ahead=row.decimal("years") or 0.0,
        rnfl=rnfl,
        ring=ring,
        notes=tuple(notes),
        mend=row.parsed("mend", _parse_mend),
        said_simulated=bool(row.yes_no("simulated")),
    )


def _parse_mend(text: str) -> Mend:
    try:
        return Mend("-".join(text.lower().replace("_", " ").split()))
    except ValueError:
        raise RefusalError(
            phrase("{} is no way to mend a picture", quoted(text)), phrase("Write {}", " or ".join(Mend))
        ) from None
