"""The list of commands. Each imports what it needs when it runs, so that none pays for another's start-up."""

from collections.abc import Callable
from typing import Annotated

import typer

from vfdesk.cli.acuity import acuity
from vfdesk.cli.adoption import adopt, serving, unadopt
from vfdesk.cli.agreement import agreement
from vfdesk.cli.analyse import analyse
from vfdesk.cli.benchmark import benchmark
from vfdesk.cli.commands import Commands
from vfdesk.cli.evaluate import evaluate
from vfdesk.cli.explain import explain
from vfdesk.cli.export import export
from vfdesk.cli.forecast import forecast
from vfdesk.cli.inbox import inbox, watch
from vfdesk.cli.library_commands import import_files, list_examinations
from vfdesk.cli.macula import macula
from vfdesk.cli.merging import merge, unmerge
from vfdesk.cli.models import models
from vfdesk.cli.norms import norms
from vfdesk.cli.pacs import pacs
from vfdesk.cli.predict import predict
from vfdesk.cli.progression import progression
from vfdesk.cli.read import read
from vfdesk.cli.recalibrate import recalibrate
from vfdesk.cli.report import letterhead, report, signed
from vfdesk.cli.rounds import rounds
from vfdesk.cli.safekeeping import backup, check, erase, export_patient, move, restore
from vfdesk.cli.screen import screen
from vfdesk.cli.sharing import library_app, user_app
from vfdesk.cli.simulate import simulate
from vfdesk.cli.summary import summary
from vfdesk.cli.train import train
from vfdesk.edition import version_text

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
    for command in commands:
        app.command(_NAMES.get(command), rich_help_panel=title)(command)
    for name, group in groups.items():
        app.add_typer(group, name=name, rich_help_panel=title)


_NAMES: dict[Callable[..., None], str] = {import_files: "import", list_examinations: "list"}

_panel("Estimate", predict, explain, forecast, screen, acuity, macula)
_panel("Read and analyse files", read, analyse, progression, norms)
_panel("Patients", import_files, list_examinations, summary, move, watch, inbox=inbox, pacs=pacs)
_panel("Reports and exports", report, signed, letterhead, export, export_patient)
_panel("Masked grading", agreement, round=rounds)
_panel("Models", models, train, evaluate, recalibrate, adopt, unadopt, serving)
_panel("Trials", simulate, benchmark)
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
