"""Saving the settings, once what they name has been found usable."""

from pathlib import Path

from vfdesk.errors import RefusalError
from vfdesk.library.library import Library
from vfdesk.pacs.clinic.inbox.intake import library_name
from vfdesk.pacs.clinic.places import arrivals_folder
from vfdesk.pacs.clinic.settings import Settings, load_settings, store_settings
from vfdesk.pacs.clinic.tls import calling_context, listening_context
from vfdesk.phrases import phrase


def save_settings(settings: Settings, library: Library | None) -> Settings:
    """Checks and saves the settings. Arrivals will go to `library`, or without one where they went before."""
    paths = {name: getattr(settings, name) for name in ("trusted", "certificate", "key", "watched_folder")}
    whole = {name: str(Path(text).expanduser().absolute()) for name, text in paths.items() if text}
    settings = settings.changed(**whole, library=library_name(library) if library else settings.library)
    if settings.host and settings.tls:
        calling_context(settings)
    if settings.receive and settings.receive_tls:
        listening_context(settings)
    if settings.watched_folder and not _is_watched(settings.watched_folder):
        _check_watchable(Path(settings.watched_folder).resolve(), library)
    store_settings(settings)
    return settings


def _is_watched(folder: str) -> bool:
    """A share that is down for now must not keep other settings from being saved."""
    try:
        return load_settings().watched_folder == folder
    except RefusalError:
        return False


def _check_watchable(folder: Path, library: Library | None) -> None:
    if not folder.is_dir():
        raise RefusalError(
            phrase("There is no folder {}", folder), "Choose the folder that the camera exports to"
        )
    for own in (arrivals_folder(), *([library.folder / "originals"] if library else [])):
        if own.resolve().is_relative_to(folder) or folder.is_relative_to(own.resolve()):
            raise RefusalError(
                "The watched folder would hold vfdesk's own files",
                "Choose a folder that only devices write to",
            )
