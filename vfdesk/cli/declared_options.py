"""Gives a shared command the options that the subjects declare for it."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, TypeVar

import typer

from vfdesk.declarations import Option

Function = TypeVar("Function", bound=Callable[..., None])


def valued(option: Option) -> inspect.Parameter:
    lowest, highest = option.bounds or (None, None)
    value = (int if option.bounds else str) | None
    settings = typer.Option(help=option.help, min=lowest, max=highest)
    return _parameter(option.name, Annotated[value, settings], option.default)


def flag(name: str, text: str) -> inspect.Parameter:
    return _parameter(name, Annotated[bool, typer.Option(f"--{name}", help=text)], False)


def _parameter(name: str, annotation: object, default: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def with_parameters(declared: Iterable[inspect.Parameter]) -> Callable[[Function], Function]:
    """Shows typer those parameters where the command has its `*`. They arrive in its `**` parameter."""

    def decorate(command: Function) -> Function:
        own = [
            each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD
        ]
        in_order = sorted([*declared, *own], key=lambda each: each.kind)
        command.__signature__ = inspect.Signature(in_order)  # type: ignore[attr-defined]
        return command

    return decorate
