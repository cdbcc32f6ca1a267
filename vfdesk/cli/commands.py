"""A set of commands, whose help shows a flag without a type: `<bool>` suggests that it takes a value."""

from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption
from typer.models import CommandFunctionType as Function


def _hide_flags_types(parameters: list[Any]) -> None:
    for parameter in parameters:
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""


class _Command(TyperCommand):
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
