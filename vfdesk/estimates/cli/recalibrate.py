"""`vfdesk recalibrate`: how the estimates have done against the library's own fields."""

from dataclasses import asdict
from typing import Annotated

import typer

from vfdesk.console.output import Device, DeviceOption, JsonOption, LibraryOption, Output, aligned
from vfdesk.errors import RefusalError


def recalibrate(
    adopt: Annotated[bool, typer.Option("--adopt", help="Adopt the recalibrations that do better.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to the models alone.")] = False,
    library: LibraryOption = None,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Compare the estimates with this clinic's own fields, and offer a recalibration."""
    if adopt and undo:
        raise typer.BadParameter("give either --adopt or --undo")
    from vfdesk.estimates.clinic.photographs import LibraryEstimator
    from vfdesk.estimates.clinic.track_record.recalibration import adopt_recalibration, undo_recalibrations
    from vfdesk.estimates.clinic.track_record.record import before_and_after, track_record
    from vfdesk.library.default_library import open_existing

    with open_existing(library) as opened, Output(as_json) as output, output.refusing("recalibration"):
        if undo:
            names = undo_recalibrations(opened)
            output.case({"undone": names}, f"No longer recalibrated: {', '.join(names) or 'none was'}.")
            return
        record, lines = track_record(LibraryEstimator(opened, device=device.value)), []
        for text, table in record.sections():
            lines += [text, *(aligned([table.headings, *table.rows]) if table else []), ""]
        taken = [offer for offer in record.offers if adopt and not offer.objection]
        for offer in taken:
            adopt_recalibration(opened, offer)
            lines.append(f"Adopted the recalibration of {offer.recalibration.name}.")
        offered = [
            asdict(offer.recalibration)
            | {"objection": offer.objection or None, "adopted": offer in taken}
            | dict(zip(("before", "after"), map(asdict, before_and_after(offer)), strict=True))
            for offer in record.offers
        ]
        output.case(asdict(record) | {"offers": offered}, "\n".join(lines).rstrip())
        if adopt and not taken:
            raise RefusalError("There is no recalibration that does better", "Try again with more pairs")
