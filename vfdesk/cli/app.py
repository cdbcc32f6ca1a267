"""The list of commands. Each imports what it needs when it runs, so that none pays for another's start-up."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Annotated

import typer

from vfdesk.cli.adoption import adopt, serving, unadopt
from vfdesk.cli.analyse import analyse
from vfdesk.cli.benchmark import benchmark
from vfdesk.cli.derive_norms import derive_norms
from vfdesk.cli.evaluate import evaluate
from vfdesk.cli.export import export
from vfdesk.cli.library_admin import library_app, user_app
from vfdesk.cli.models import models
from vfdesk.cli.norms import norms
from vfdesk.cli.read import read
from vfdesk.cli.report import letterhead, report, signed
from vfdesk.cli.reproduce import reproduce
from vfdesk.cli.simulate import simulate
from vfdesk.cli.train import train
from vfdesk.console.commands import Commands
from vfdesk.declarations import declarations
from vfdesk.edition import version_text
from vfdesk.estimates.cli.explain import explain
from vfdesk.estimates.cli.predict import predict
from vfdesk.estimates.cli.recalibrate import recalibrate
from vfdesk.follow_up.cli.progression import progression
from vfdesk.follow_up.cli.summary import summary
from vfdesk.grading.cli.agreement import agreement
from vfdesk.grading.cli.rounds import rounds
from vfdesk.importing.cli import import_files, list_examinations
from vfdesk.pacs.cli.inbox import inbox, watch
from vfdesk.pacs.cli.pacs import pacs
from vfdesk.safekeeping.cli import backup, check, erase, export_patient, merge, move, restore, unmerge

app = Commands("Estimate, analyse and follow visual fields. With no arguments, the window opens.")


def _show_version(asked: bool) -> None:
    if asked:
        print(version_text())
        raise typer.Exit


@app.callback()
def vfdesk(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and the edition.")
    ] = False,
) -> None:
    pass


def _panel(title: str, *commands: Callable[..., None], **groups: Commands) -> None:
    declared = [each for subject in declarations() for each in subject.commands if each.panel == title]
    for command in (*commands, *(resolve_name(each.function) for each in declared)):
        app.command(_NAMES.get(command), rich_help_panel=title)(command)
    for name, group in groups.items():
        app.add_typer(group, name=name, rich_help_panel=title)


_NAMES: dict[Callable[..., None], str] = {import_files: "import", list_examinations: "list"}

_panel("Estimate", predict, explain)
_panel("Read and analyse files", read, analyse, progression, norms)
_panel("Patients", import_files, list_examinations, summary, move, watch, inbox=inbox, pacs=pacs)
_panel("Reports and exports", report, signed, letterhead, export, export_patient)
_panel("Masked grading", agreement, round=rounds)
_panel("Models", models, train, evaluate, recalibrate, adopt, unadopt, serving)
_panel("Trials", simulate, reproduce, benchmark, derive_norms)
_panel(
    "Look after the library",
    check,
    backup,
    restore,
    merge,
    unmerge,
    erase,
    library=library_app,
    user=user_app,
)
