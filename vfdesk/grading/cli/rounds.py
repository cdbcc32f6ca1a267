"""`vfdesk round`: everything that the Grading workspace does, for scripts."""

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
from vfdesk.grading.cli.round_results import results
from vfdesk.grading.cli.round_setup import scale, start

if TYPE_CHECKING:
    from vfdesk.exams.grading.masked import Round

rounds = Commands("Masked grading of measured against estimated fields.")
rounds.command()(start)
rounds.command()(scale)

NameArgument = Annotated[str, typer.Argument(help="The round's name.")]
GraderOption = Annotated[str, typer.Option(help="The grader's name.")]
UnfinishedOption = Annotated[bool, typer.Option("--unfinished", help="Though work is left undone.")]


def _show(output: Output, held: "Round") -> None:
    seats = [
        {"grader": seat.name, "phase": seat.phase, "done": seat.done, "total": seat.total, "away": seat.away}
        for seat in held.seats
    ]
    scale_name = held.protocol.scale.name
    lines = [f"  {s.name}, {s.phase}: {s.done} of {s.total}{', package out' * s.away}" for s in held.seats]
    record = {"round": held.name, "phase": held.phase, "scale": scale_name, "graders": seats}
    output.case(record, "\n".join([f"{held.name} ({scale_name}): {held.phase}", *lines]))


def _check_finished(work_left: list[str], unfinished: bool) -> None:
    if work_left and not unfinished:
        raise RefusalError(". ".join(work_left), "This step cannot be undone: wait, or add --unfinished")


@rounds.command("list")
def list_rounds(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """The rounds, and how far each grader is."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        for held in opened.grading.rounds():
            _show(output, held)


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
        _show(output, opened.grading.round_named(name))


@rounds.command()
def adjudicate(
    name: NameArgument,
    senior: Annotated[str, typer.Option(help="Else the one named at the start.", show_default=False)] = "",
    unfinished: UnfinishedOption = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """End the graders' work, and give the items in dispute to the senior grader."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        held = opened.grading.round_named(name)
        _check_finished(held.work_left(), unfinished)
        _show(output, opened.rounds.adjudicate(held.key, senior))


@rounds.command()
def unmask(
    name: NameArgument,
    unfinished: UnfinishedOption = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reveal the round's results. This is audited, and ends its grading for good."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        held = opened.grading.round_named(name)
        _check_finished(opened.rounds.lost_by_unmasking(held.key), unfinished)
        _show(output, opened.rounds.unmask(held.key))


rounds.command()(results)


@rounds.command()
def delete(name: NameArgument, library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Delete a round that nobody has begun to grade."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        opened.rounds.delete(opened.grading.round_named(name).key)
        output.case({"round": name, "deleted": True}, f"{name} has been deleted")
