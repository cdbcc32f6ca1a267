"""Reads passphrases and passwords from a terminal, standard input or a file.

They never come from arguments or environment variables, which other programs can read.
"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from vfdesk.errors import RefusalError

EncryptOption = Annotated[
    bool,
    typer.Option("--encrypt", help="Encrypt it. Asks for a passphrase, or reads one from standard input."),
]
NewPassphraseOption = Annotated[
    Path | None, typer.Option(help="Encrypt it, with the first line of this file.", readable=False)
]
PassphraseOption = Annotated[
    Path | None, typer.Option(help="If it is encrypted: a file whose first line opens it.", readable=False)
]

_MAX_LINE_CHARACTERS = 10_000


def ask_secret(prompt: str, twice: bool = False) -> str:
    """Prompts at a terminal, and otherwise reads one line of standard input."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return typer.prompt(prompt, "", hide_input=True, confirmation_prompt=twice, show_default=False, err=True)


def new_passphrase(encrypt: bool, file: Path | None) -> str | None:
    """Returns None only if no encryption was asked for. An empty passphrase is refused later."""
    if file:
        return _first_line(file)
    return ask_secret("Passphrase (nobody can open the file without it)", twice=True) if encrypt else None


def passphrase_to_open(path: Path, file: Path | None) -> str | None:
    from vfdesk.formats.encryption import is_encrypted

    if not is_encrypted(path):
        return None
    return _first_line(file) if file else ask_secret(f"Passphrase of {path.name}")


def _first_line(file: Path) -> str:
    """A refusal leaves the file's name out, in case the passphrase itself was typed in its place."""
    try:
        with file.open(encoding="utf-8-sig") as lines:
            return lines.readline(_MAX_LINE_CHARACTERS).rstrip("\n")
    except (OSError, UnicodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise RefusalError(
            f"The passphrase's file cannot be read ({why})",
            "Name a text file whose first line is the passphrase",
        ) from None
