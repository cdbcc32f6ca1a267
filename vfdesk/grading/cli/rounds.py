"""`vfdesk round`: everything that the Grading workspace does, for scripts."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.console.commands import Commands
from vfdesk.console.output import JsonOption, LibraryOption, Output
from vfdesk.console.passphrases import (
    EncryptOption,
    NewPassphraseOption,
    PassphraseOption,
    new_passphrase,
    passphrase_to_open,
)
from vfdesk.errors import RefusalError
from vfdesk.grading.cli.round_results import results, signed
from vfdesk.grading.cli.round_setup import scale, start

if TYPE_CHECKING:
    from vfdesk.exams.grading.masked import Round
    from vfdesk.library.library import Library

rounds = Commands("Masked grading of measured against estimated fields.")
rounds.command()(start)
rounds.command()(scale)

NameArgument = Annotated[str, typer.Argument(help="The round's name.")]
GraderOption = Annotated[str, typer.Option(help="The grader's name.")]
UnfinishedOption = Annotated[bool, typer.Option("--unfinished", help="Though work is left undone.")]


def _show(output: Output, library: "Library", held: "Round") -> None:
    from vfdesk.library.roles import STAFF

    scores = library.rounds.certification(held.key) if library.user.role in STAFF else {}
    seats, lines, scale_name = [], [], held.protocol.scale.name
    for seat in held.seats:
        score = scores.get(seat.key)
        work = {"done": seat.done, "total": seat.total, "away": seat.away}
        seats.append(
            {"grader": seat.name, "phase": seat.phase, **work, "certification": score and asdict(score)}
        )
        state = ", package out" * seat.away + (f". Certification: {str(score).lower()}" if score else "")
        lines.append(f"  {seat.name}, {seat.phase}: {seat.done} of {seat.total}{state}")
    record = {"round": held.name, "phase": held.phase, "scale": scale_name, "graders": seats}
    output.case(record, "\n".join([f"{held.name} ({scale_name}): {held.phase}", *lines]))


def _check_finished(work_left: list[str], unfinished: bool, other_ways: str = "") -> None:
    if work_left and not unfinished:
        remedy = f"This step cannot be undone: wait, or add --unfinished{other_ways}"
        raise RefusalError(". ".join(work_left), remedy)


@rounds.command("list")
def list_rounds(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """The rounds, and how far each grader is."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        for held in opened.grading.rounds():
            _show(output, opened, held)


@rounds.command()
def export(
    name: NameArgument,
    grader: GraderOption,
    out: Annotated[Path, typer.Option(help="A .vfround file.")],
    encrypt: EncryptOption = False,
    passphrase_file: NewPassphraseOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a grader's package, without identities, for another machine: `vfdesk FILE.vfround` opens it."""
    from vfdesk.grading.reports.package_file import write_package
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        seat = opened.grading.round_named(name).seat(grader)
        write_package(opened, seat, out, new_passphrase(encrypt, passphrase_file))
        output.case({"round": name, "grader": grader, "file": str(out)}, str(out))


@rounds.command()
def merge(
    files: Annotated[list[Path], typer.Argument(help="The .vfgrades files.", readable=False)],
    unfinished: UnfinishedOption = False,
    passphrase_file: PassphraseOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take in the results of packages. Each merges once only."""
    from vfdesk.grading.clinic.packages import merge_results
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        for file in files:
            with output.refusing(file.name):
                held, grader = merge_results(
                    opened, file, unfinished, passphrase_to_open(file, passphrase_file)
                )
                record = {"id": file.name, "round": held.name, "grader": grader}
                output.case(record, f"{file.name}: the answers of {grader} are now in {held.name}")


@rounds.command()
def recall(
    name: NameArgument, grader: GraderOption, library: LibraryOption = None, as_json: JsonOption = False
) -> None:
    """Give a package up: its results will be refused, and the grader can work in the library."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        opened.grading_packages.recall(opened.grading.round_named(name).seat(grader).key)
        _show(output, opened, opened.grading.round_named(name))


@rounds.command()
def replace(
    name: NameArgument,
    grader: GraderOption,
    by: Annotated[str, typer.Option(help="Who grades all of their items anew.")],
    reason: Annotated[str, typer.Option(help="For the round's report.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a grader or the adjudicator. Their answers stay on record, and count no more."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        seat = opened.grading.round_named(name).seat(grader)
        _show(output, opened, opened.rounds.replace_grader(seat.key, by, reason))


@rounds.command()
def adjudicate(
    name: NameArgument,
    senior: Annotated[str, typer.Option(help="Else the one named at the start.", show_default=False)] = "",
    answers: Annotated[bool, typer.Option(help="Show the senior the graders' grades and comments.")] = True,
    unfinished: UnfinishedOption = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """End the graders' work, and give the senior the items in dispute and the lone grades."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        held = opened.grading.round_named(name)
        _check_finished(opened.rounds.losses(held.key).of_work, unfinished)
        _show(output, opened, opened.rounds.adjudicate(held.key, senior, answers))


@rounds.command()
def unmask(
    name: NameArgument,
    accept_lone_grades: Annotated[
        bool, typer.Option("--accept-lone-grades", help="Make a grade final that only one grader gave.")
    ] = False,
    unfinished: UnfinishedOption = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reveal the round's results. This is audited, and ends its grading for good."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        held = opened.grading.round_named(name)
        losses = opened.rounds.losses(held.key)
        lone = [] if accept_lone_grades else losses.of_lone_grades
        others = "; for lone grades, adjudicate or add --accept-lone-grades" * bool(lone)
        _check_finished(losses.of_work + losses.of_disputes + lone, unfinished, others)
        _show(output, opened, opened.rounds.unmask(held.key, accept_lone_grades))


rounds.command()(results)
rounds.command()(signed)


@rounds.command()
def delete(name: NameArgument, library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Delete a round that nobody has begun to grade."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        opened.rounds.delete(opened.grading.round_named(name).key)
        output.case({"round": name, "deleted": True}, f"{name} has been deleted")
