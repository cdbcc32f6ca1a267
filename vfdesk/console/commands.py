"""A group of commands that all accept the common options and format their help alike."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption
from typer.models import CommandFunctionType as Function

from vfdesk.console.output import Device


@cache
def _common_options() -> list[Any]:
    """The options that a script may give to any command. A command with no use for them ignores them."""
    holder = typer.Typer(add_completion=False)

    @holder.command()
    def options(
        _library: Annotated[str, typer.Option("--library", hidden=True, expose_value=False)] = "",
        _device: Annotated[Device, typer.Option("--device", hidden=True, expose_value=False)] = Device.AUTO,
    ) -> None:
        pass

    return typer.main.get_command(holder).params


def _hide_flags_types(parameters: list[Any]) -> None:
    """`<bool>` in the help suggests that a flag takes a value."""
    for parameter in parameters:
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""


class _Command(TyperCommand):
    def __init__(self, name: str | None, **settings: Any) -> None:
        super().__init__(name, **settings)
        own = {spelling for parameter in self.params for spelling in parameter.opts}
        self.params += [option for option in _common_options() if own.isdisjoint(option.opts)]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_flags_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class _Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_flags_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class Commands(typer.Typer):
    def __init__(self, purpose: str) -> None:
        super().__init__(
            cls=_Group,
            help=purpose,
            no_args_is_help=True,
            add_completion=False,
            pretty_exceptions_enable=False,
        )

    def command(self, name: str | None = None, **options: Any) -> Callable[[Function], Function]:
        return super().command(name, cls=_Command, **options)
