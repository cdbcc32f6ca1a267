"""`vfdesk pacs setup`: this workstation's connections."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from vfdesk.console.output import JsonOption, LibraryOption, Output
from vfdesk.errors import RefusalError

if TYPE_CHECKING:
    from vfdesk.library.library import Library

_PACS, _TLS, _ARRIVALS = "The PACS", "Certificates (PEM files)", "Arrivals"


def clinical_library(location: str | None) -> "Library":
    """Opens the library, and refuses a grader: the PACS and the inbox show identities."""
    from vfdesk.library.library import Library
    from vfdesk.library.roles import Role, not_allowed

    library = Library(location)
    if library.user.role is Role.GRADER:
        library.close()
        raise not_allowed(library.user)
    return library


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)


def setup(
    ae_title: Annotated[str | None, _option(_PACS, "This workstation's AE title.")] = None,
    host: Annotated[str | None, _option(_PACS, "Its name or address; '' for no PACS.")] = None,
    port: Annotated[int | None, _option(_PACS, "Its DICOM port.")] = None,
    pacs_ae_title: Annotated[str | None, _option(_PACS, "Its AE title.")] = None,
    tls: Annotated[bool | None, _option(_PACS, "Call it over TLS.")] = None,
    move: Annotated[bool | None, _option(_PACS, "Retrieve by C-MOVE or C-GET.", "--move/--get")] = None,
    wait_s: Annotated[float | None, _option(_PACS, "Seconds of silence before giving up.")] = None,
    largest_mb: Annotated[int | None, _option(_PACS, "The largest object that is taken.")] = None,
    trusted: Annotated[str | None, _option(_TLS, "The authorities whose certificates are accepted.")] = None,
    certificate: Annotated[str | None, _option(_TLS, "This workstation's certificate.")] = None,
    key: Annotated[str | None, _option(_TLS, "Its private key.")] = None,
    receive: Annotated[bool | None, _option(_ARRIVALS, "Listen for the listed senders.")] = None,
    listen_address: Annotated[str | None, _option(_ARRIVALS, "The address to listen on.")] = None,
    listen_port: Annotated[int | None, _option(_ARRIVALS, "The port to listen on.")] = None,
    receive_tls: Annotated[bool | None, _option(_ARRIVALS, "Demand TLS and a certificate.")] = None,
    sender: Annotated[list[str] | None, _option(_ARRIVALS, "List a sender: AETITLE@ADDRESS.")] = None,
    drop_sender: Annotated[list[str] | None, _option(_ARRIVALS, "Take a sender off the list.")] = None,
    watch: Annotated[str | None, _option(_ARRIVALS, "The folder to watch; '' for none.")] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show this workstation's PACS settings, and change those that are given."""
    from vfdesk.pacs.clinic.saving_settings import save_settings
    from vfdesk.pacs.clinic.settings import load_settings, parse_sender

    given: dict[str, Any] = {
        "ae_title": ae_title,
        "host": host,
        "port": port,
        "pacs_ae_title": pacs_ae_title,
        "tls": tls,
        "move": move,
        "wait_s": wait_s,
        "largest_mb": largest_mb,
        "trusted": trusted,
        "certificate": certificate,
        "key": key,
        "receive": receive,
        "listen_address": listen_address,
        "listen_port": listen_port,
        "receive_tls": receive_tls,
        "watched_folder": watch,
    }
    changes = {name: value for name, value in given.items() if value is not None}
    settings = load_settings()
    if sender or drop_sender:
        listed = dict.fromkeys([*settings.senders, *map(parse_sender, sender or ())])
        for dropped in map(parse_sender, drop_sender or ()):
            if dropped not in listed:
                raise RefusalError(f"{dropped} is not listed", "See `vfdesk pacs setup` for the senders")
            del listed[dropped]
        changes["senders"] = tuple(listed)
    if receive or watch:  # only then, so that no other change diverts arrivals to the library at hand
        changed = settings.changed(**changes)
        with clinical_library(library) as opened:
            settings = save_settings(changed, opened)
    elif changes:
        settings = save_settings(settings.changed(**changes), None)
    record = settings.model_dump() | {"senders": [str(each) for each in settings.senders]}
    lines = (f"{name.replace('_', '-'):15} {_shown(value)}" for name, value in record.items())
    Output(as_json).case(record, "\n".join(lines))


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return (", ".join(value) if isinstance(value, list) else str(value)) or "none"
