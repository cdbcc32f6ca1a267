"""`vfdesk progression`."""

from pathlib import Path
from typing import Annotated

import typer

from vfdesk.cli.norms import ClinicNormsOption, norms_for_command
from vfdesk.cli.output import JsonOption, LibraryOption, Output, whose
from vfdesk.exams.reading import Rejected


def progression(
    table: Annotated[Path, typer.Argument(help="A field table, or an export that holds many tests.")],
    clinic_norms: ClinicNormsOption = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compute the trends of each series, and its change from baseline."""
    from vfdesk.cli.progression_json import series_json
    from vfdesk.clinic.file_follow_up import follow_file
    from vfdesk.exams.series_wording import progression_facts

    with Output(as_json) as output:
        for case in follow_file(table, norms_for_command(clinic_norms, library, output)):
            if isinstance(case, Rejected):
                output.refusal(case.case_id, case.message)
                continue
            series, who = case.series, whose(case.case_id, case.identity)
            lines = [" ".join((*who.values(), series.eye.value, series.label))]
            lines += [f"{label}: {value}" for label, value in progression_facts(series)]
            lines += [f"ALERT, {alert.code.label}: {alert.text}" for alert in series.alerts]
            lines += [*(f"Norms: {name}" for name in series.norms), *series.notes]
            output.case(who | series_json(series), "\n  ".join(lines))
