"""The options that say which patient, eye and visit are meant."""

from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.clinic.importing.questions import OPPOSITES, Reply
from vfdesk.console.output import as_usage_error
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, VisitTime

if TYPE_CHECKING:
    from vfdesk.clinic.importing.candidates import ImportAnswer
    from vfdesk.library.records import Chart

PatientOption = Annotated[str, typer.Option("--patient", help="The patient's ID.")]
DateOption = Annotated[
    str, typer.Option("--date", help="The visit's date, as YYYY-MM-DD.", show_default=False)
]
YearsOption = Annotated[
    float | None, typer.Option("--years", help="In place of a date: years since the eye's first visit.")
]
UnstatedEyeOption = Annotated[
    str, typer.Option("--eye", metavar="OD|OS", help="For files that do not say.", show_default=False)
]
ConfirmOption = Annotated[
    bool, typer.Option("--confirm-identity", help="You have checked that it is the same person.")
]
RepliesOption = Annotated[
    list[Reply] | None,
    typer.Option(
        "--confirm",
        metavar="REPLY",
        help=f"Answers the question that held a record back: {', '.join(Reply)}. May be repeated.",
    ),
]


def answer_option(
    patient: str, eye: str, date: str, years: float | None, confirmed: bool, replies: list[Reply] | None
) -> "ImportAnswer":
    from vfdesk.clinic.importing.candidates import ImportAnswer

    given = frozenset([*(replies or ()), *([Reply.IDENTITY] if confirmed else [])])
    for pair in OPPOSITES:
        if pair <= given:
            raise typer.BadParameter(f"give {' or '.join(sorted(pair))}, not both", param_hint="--confirm")
    if Reply.IDENTITY in given and not patient.strip():
        raise typer.BadParameter("it needs --patient, to say who is meant", param_hint="--confirm-identity")
    return ImportAnswer(patient.strip(), eye_option(eye), visit_option(date, years), given)


def eye_option(text: str) -> Eye | None:
    from vfdesk.formats.values import parse_eye

    with as_usage_error("--eye"):
        return parse_eye(text) if text else None


def visit_option(date: str, years: float | None) -> VisitTime | None:
    from vfdesk.clinic.typed import typed_visit, visit_in_years

    if date and years is not None:
        raise typer.BadParameter("give --date or --years, not both")
    with as_usage_error("--date" if date else "--years"):
        return typed_visit(date) if years is None else visit_in_years(years)


def visit_asked(chart: "Chart", asked: VisitTime) -> VisitTime:
    from vfdesk.clinic.visits import visit_written

    if (when := visit_written(chart, str(asked))) is None:
        raise RefusalError(f"This patient has no visit at {asked}", "See `vfdesk list` for their visits")
    return when
