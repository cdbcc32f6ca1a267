"""The commands that merge two charts of one person, and part them again."""

from typing import Annotated

import typer

from vfdesk.cli.output import JsonOption, LibraryOption, Output
from vfdesk.errors import RefusalError


def merge(
    patient: Annotated[str, typer.Option(help="The ID of the chart that goes.")],
    into: Annotated[str, typer.Option(help="The ID of the chart that stays.")],
    confirm_identity: Annotated[
        bool,
        typer.Option(
            "--confirm-identity", help="Merge though the charts disagree, as in name or birth date."
        ),
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Merge two charts of one person. `unmerge` parts them again."""
    from vfdesk.clinic.safekeeping import merging
    from vfdesk.library.choosing import existing

    with Output(as_json) as output, output.refusing(patient), existing(library) as opened:
        plan = merging.plan_merge(opened, patient, into)
        if plan.conflicts and not confirm_identity:
            raise RefusalError(
                f"Nothing was merged. {' '.join(plan.conflicts)}".removesuffix("."),
                "If you are sure that they are one person's, give --confirm-identity",
            )
        outcome = merging.merge(opened, plan)
        notes = [outcome.summary, *plan.conflicts, *outcome.notes]
        output.case({"id": patient, "patient": into, "status": "merged", "notes": notes}, "\n".join(notes))


def unmerge(
    patient: Annotated[str, typer.Option(help="The ID that was merged away.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo a merge: the chart comes back with its own records."""
    from vfdesk.clinic.safekeeping import merging
    from vfdesk.library.choosing import existing

    with Output(as_json) as output, output.refusing(patient), existing(library) as opened:
        outcome = merging.unmerge(opened, patient)
        notes = [outcome.summary, *outcome.problems, *outcome.notes]
        output.case(
            {"id": patient, "patient": patient, "status": "unmerged", "notes": notes}, "\n".join(notes)
        )
