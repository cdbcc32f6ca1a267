"""The commands for a library that several people share: `vfdesk library …` and `vfdesk user …`."""

from typing import TYPE_CHECKING, Annotated

import typer

from vfdesk.console.commands import Commands
from vfdesk.console.output import JsonOption, LibraryOption, Output
from vfdesk.console.passphrases import ask_secret
from vfdesk.console.progress import progress_bar
from vfdesk.errors import RefusalError
from vfdesk.library.roles import Role

if TYPE_CHECKING:
    from vfdesk.library.location import Server

library_app = Commands("Choose a library, sign in to it, or copy it across.")
user_app = Commands("Manage the library's users and their roles.")
NameArgument = Annotated[str, typer.Argument(help="The user's name.")]


@library_app.command()
def use(
    place: Annotated[str, typer.Argument(help="A folder, or postgresql://USER@HOST/DATABASE.")],
    new: Annotated[bool, typer.Option("--new", help="Start a library in a folder that has none.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Make this the library that the window and the commands open from now on."""
    from vfdesk.library.backend import SignInError
    from vfdesk.library.default_library import check_exists, choose_library
    from vfdesk.library.location import locate
    from vfdesk.library.lost_library import LostLibraryError, NoLibraryError, Opening

    location, opening = locate(place), Opening.ANEW if new else Opening.USUAL
    try:
        if not new:
            check_exists(location)
        opened = choose_library(location, opening=opening)
    except LostLibraryError:
        raise
    except NoLibraryError as refusal:
        raise RefusalError(refusal.cause, "Check the folder, or start one there with --new") from None
    except SignInError:
        opened = choose_library(
            location, ask_secret(f"Password of {_server(place).user_name}"), keep=True, opening=opening
        )
    with opened:
        record = {"id": str(location), "user": opened.user.name, "role": opened.user.role}
        Output(as_json).case(record, f"{location} is the library from now on. You are {opened.user}.")


@library_app.command()
def new(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Start an empty library, even in place of one that was lost. One that is there is never replaced."""
    from vfdesk.library.library import Library
    from vfdesk.library.lost_library import Opening
    from vfdesk.library.restoring import is_empty

    with Library(library, opening=Opening.ANEW) as opened:
        if not is_empty(opened.database):
            raise RefusalError(
                "There is a library there, which was left as it is", "Name another with --library"
            )
        Output(as_json).case({"id": str(opened.location)}, f"{opened.location} is an empty library.")


@library_app.command()
def login(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Ask for your password on a server, check it, and keep it in the system's keyring."""
    from vfdesk.library.library import Library
    from vfdesk.library.passwords import keep_password

    server = _server(library)
    password = ask_secret(f"Password of {server.user_name}")
    if not password:
        raise RefusalError("No password was given", "Type it, or send it on standard input")
    with Library(server, password) as opened, Output(as_json) as output:
        keep_password(server, password)
        _print_user(output, opened.user.name, opened.user.role, "is signed in")


@library_app.command()
def logout(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Take your password for a server out of the system's keyring."""
    from vfdesk.library.passwords import forget_password

    forget_password(server := _server(library))
    name = server.user_name
    Output(as_json).case({"id": name, "status": "is signed out"}, f"{name} is signed out")


@library_app.command()
def status(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Say which library this is, who you are in it, and whether the connection is encrypted."""
    from vfdesk.library.default_library import open_existing

    with open_existing(library) as opened, Output(as_json) as output:
        user, where, encrypted = opened.user, str(opened.location), opened.database.is_encrypted()
        record = {"id": where, "user": user.name, "role": user.role, "encrypted": encrypted}
        how = {None: "", True: "\nThe connection is encrypted.", False: "\nThe connection is not encrypted."}
        output.case(record, f"{where}\nYou are {user}.{how[encrypted]}")


@library_app.command()
def copy(
    to: Annotated[str, typer.Argument(help="A new folder, or the URL of an empty database.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy the library to a server or a folder, and verify the copy. The library itself stays as it is."""
    from vfdesk.library.copying import copy_library
    from vfdesk.library.default_library import open_existing
    from vfdesk.library.library import Library
    from vfdesk.safekeeping.clinic.checking import counted

    if not to.strip():
        raise typer.BadParameter("say where to", param_hint="TO")
    with open_existing(library) as source, Library(to) as target, Output(as_json) as output:
        with progress_bar("Copying") as progress:
            copied = copy_library(source, target, progress)
        waiting = [each.name for each in target.users.all() if not each.can_sign_in]
        held = (counted(copied.rows[f"{noun}s"], noun) for noun in ("patient", "examination"))
        lines = [
            f"Copied and verified {', '.join(held)} and {counted(copied.originals, 'original')}.",
            "Both libraries now hold them. Have each person choose the new one, with `vfdesk library use`.",
            *(f"{name} needs a password there: `vfdesk user password`." for name in waiting),
        ]
        record = {"id": str(target.location), "rows": copied.rows, "originals": copied.originals}
        output.case(record | {"need_passwords": waiting}, "\n".join(lines))
        for name in copied.damaged:
            output.refusal(name, "It is missing or changed in the source. See `vfdesk restore --repair`.")


@user_app.command("list")
def list_users(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """List the users."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        for each in opened.users.all():
            remark = "" if each.can_sign_in else "  (needs a password: `vfdesk user password`)"
            record = {"id": each.name, "role": each.role, "can_sign_in": each.can_sign_in}
            output.case(record, f"{each.role:13}  {each.name}{remark}")


@user_app.command()
def add(
    name: NameArgument,
    role: Annotated[Role, typer.Option(help="What they may do.", case_sensitive=False)],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a user. On a server it asks for their password; give none for a login that is already there."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        opened.database.require(Role.ADMINISTRATOR)
        password = ask_secret(f"Password for {name}", twice=True) if opened.users.have_passwords else None
        opened.users.add(name, role, password)
        _print_user(output, name, role, "was added")


@user_app.command("role")
def change_role(
    name: NameArgument,
    role: Annotated[Role, typer.Argument(case_sensitive=False)],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a user another role."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        opened.users.set_role(name, role)
        _print_user(output, name, role, "has this role now")


@user_app.command()
def password(
    name: Annotated[str, typer.Argument(help="The user's name; your own if none.", show_default=False)] = "",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change your password on a server, or another's. None lets a restored user in with their old one."""
    from vfdesk.library.library import Library

    with Library(_server(library)) as opened, Output(as_json) as output:
        name = name or opened.user.name
        opened.users.set_password(name, typed := ask_secret(f"New password for {name}", twice=True))
        what = "has a new password" if typed else "can sign in with the password that they have"
        output.case({"id": name, "status": what}, f"{name} {what}")


@user_app.command()
def remove(name: NameArgument, library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Take a user's access away. Their grades and audit entries stay."""
    from vfdesk.library.library import Library

    with Library(library) as opened, Output(as_json) as output:
        opened.users.remove(name)
        output.case({"id": name, "status": "was removed"}, f"{name} was removed")


def _print_user(output: Output, name: str, role: Role, what: str) -> None:
    output.case({"id": name, "role": role, "status": what}, f"{name}, {role}, {what}")


def _server(library: str | None) -> "Server":
    from vfdesk.library.location import Server, locate

    if isinstance(location := locate(library), Server):
        return location
    raise RefusalError(
        "A library in a folder has no passwords", "Name a server: --library postgresql://USER@HOST/DATABASE"
    )
