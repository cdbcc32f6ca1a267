"""`vfdesk analyse`: the deviations, indices and stage of the measured fields in files."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.console.norms_option import ClinicNormsOption, norms_for_command
from vfdesk.console.output import JsonOption, LibraryOption, Output, identity_json
from vfdesk.exams.reading import Rejected

if TYPE_CHECKING:
    from vfdesk.clinic.field_files import AnalysedCase

_CHUNK_CASES = 1000  # bounds the memory that their text takes


def analyse(
    files: Annotated[
        list[Path], typer.Argument(help="Field tables or perimeter exports.", metavar="FILE...")
    ],
    clinic_norms: ClinicNormsOption = False,
    from_thresholds: Annotated[
        bool, typer.Option("--from-thresholds", help="Compute every figure, also those that the file holds.")
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compute each measured field's deviations, indices and stage."""
    from vfdesk.clinic.field_files import analyse_file

    with Output(as_json) as output:
        norms = norms_for_command(clinic_norms, library, output)
        for path in files:
            with _without_cycle_collection():
                cases = analyse_file(path, norms, from_thresholds=from_thresholds)
                for start in range(0, len(cases), _CHUNK_CASES):
                    _print(cases[start : start + _CHUNK_CASES], output)


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """A large table makes many objects that all stay alive, so scanning them for cycles is wasted time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _print(cases: Sequence["AnalysedCase | Rejected"], output: Output) -> None:
    from vfdesk.console.analysis_json import json_lines

    analysed = [case for case in cases if not isinstance(case, Rejected)]
    lines = iter(json_lines(analysed) if output.as_json else map(_text, analysed))
    for case in cases:
        if isinstance(case, Rejected):
            output.refusal(case.case_id, case.message)
        elif output.as_json:
            print(next(lines))
        else:
            output.case({}, next(lines), case.simulated)


def _text(case: "AnalysedCase") -> str:
    from vfdesk.exams.wording import device_facts, sentence, severity_facts, tested_index_facts

    result, test = case.analysed, case.analysed.test
    who = identity_json(case.case_id, case.identity).values()
    title = (*who, case.eye and case.eye.value, case.when, f"{test.scale.value} {test.grid.name}")
    lines = [" ".join(str(part) for part in title if part)]
    if result.analysis:
        lines += [sentence(tested_index_facts(result)), sentence(severity_facts(result.analysis))]
    labelled = {
        "Perimeter's own figures": sentence(device_facts(result)),
        "Low reliability": ", ".join(result.reliability_flags),
        "Norms": result.norms,
    }
    lines += [f"{label}: {text}" for label, text in labelled.items() if text]
    return "\n  ".join(line for line in (*lines, *result.notes) if line)
