"""The list of commands. Each imports what it needs when it runs, so that none pays for another's start-up."""

from typing import Annotated

import typer

from vfdesk.cli.acuity import acuity
from vfdesk.cli.agreement import agreement
from vfdesk.cli.analyse import analyse
from vfdesk.cli.benchmark import benchmark
from vfdesk.cli.evaluate import evaluate
from vfdesk.cli.explain import explain
from vfdesk.cli.export import export
from vfdesk.cli.forecast import forecast
from vfdesk.cli.inbox import inbox, watch
from vfdesk.cli.library_commands import import_files, list_examinations
from vfdesk.cli.macula import macula
from vfdesk.cli.models import models
from vfdesk.cli.norms import norms
from vfdesk.cli.pacs import pacs
from vfdesk.cli.predict import predict
from vfdesk.cli.progression import progression
from vfdesk.cli.read import read
from vfdesk.cli.report import letterhead, report, signed
from vfdesk.cli.rounds import rounds
from vfdesk.cli.safekeeping import backup, check, erase, export_patient, move, restore
from vfdesk.cli.screen import screen
from vfdesk.cli.sharing import library_app, user_app
from vfdesk.cli.simulate import simulate
from vfdesk.cli.train import train
from vfdesk.edition import version_text

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)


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
    """Estimate, analyse and follow visual fields. With no arguments, the window opens."""


app.command()(read)
app.command()(predict)
app.command()(explain)
app.command()(analyse)
app.command()(progression)
app.command()(forecast)
app.command()(screen)
app.command()(acuity)
app.command()(macula)
app.command()(norms)
app.command()(agreement)
app.add_typer(rounds, name="round")
app.command()(models)
app.command()(train)
app.command()(evaluate)
app.command()(simulate)
app.command()(benchmark)
app.add_typer(library_app, name="library")
app.add_typer(user_app, name="user")
app.command("import")(import_files)
app.add_typer(pacs, name="pacs")
app.command()(watch)
app.add_typer(inbox, name="inbox")
app.command("list")(list_examinations)
app.command()(report)
app.command()(signed)
app.command()(letterhead)
app.command()(export)
app.command()(export_patient)
app.command()(move)
app.command()(erase)
app.command()(check)
app.command()(backup)
app.command()(restore)
