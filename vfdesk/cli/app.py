"""The list of commands. Each imports what it needs when it runs, so that none pays for another's start-up."""

import typer

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)


@app.callback()
def vfdesk() -> None:
    """Estimate, analyse and follow visual fields. With no arguments, the window opens."""
