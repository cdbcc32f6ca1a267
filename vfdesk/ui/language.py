"""The languages that are installed, and loading one. docs/reference/install.md says how to make another."""

from pathlib import Path

from platformdirs import user_config_path
from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from vfdesk.clinic.typed_dates import DATE_HABIT
from vfdesk.paths import RESOURCES
from vfdesk.plots.translation import catalogue_text

ENGLISH = "en"


def own_translations_folder() -> Path:
    return user_config_path("vfdesk", appauthor=False) / "translations"


def installed_languages() -> dict[str, Path]:
    """Each language's compiled file, by its code. The user's own replace those that came with vfdesk."""
    return {
        file.stem.removeprefix("vfdesk_"): file
        for folder in (RESOURCES / "translations", own_translations_folder())
        for file in sorted(folder.glob("vfdesk_*.qm"))
    }


def load_language(code: str) -> None:
    """Call it before any window is built.

    An empty code means the system's language. Without a translation, everything stays English.
    """
    application, installed = QCoreApplication.instance(), installed_languages()
    assert application is not None
    for translator in application.findChildren(QTranslator):
        application.removeTranslator(translator)
    catalogue_text.cache_clear()
    DATE_HABIT.day_first = day_comes_first_in(QLocale.system())
    wanted = code or QLocale.system().name()
    file = installed.get(wanted) or installed.get(wanted.partition("_")[0])
    ours, qts = QTranslator(application), QTranslator(application)
    if file is None or not ours.load(str(file)):
        return
    application.installTranslator(ours)
    if qts.load(f"qtbase_{wanted}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(qts)  # Qt's own dialogs and buttons


def day_comes_first_in(locale: QLocale) -> bool | None:
    """Whether short dates put the day before the month. None if the year leads or the month is a word."""
    pattern = locale.dateFormat(QLocale.FormatType.ShortFormat)
    if "MMM" in pattern or pattern.find("y") < pattern.find("d") or locale.language() is QLocale.Language.C:
        return None
    return pattern.find("d") < pattern.find("M")
