"""Copies of signed reports, for the system's PDF viewer. They last no longer than the window."""

import shutil
from pathlib import Path

from platformdirs import user_state_path

from vfdesk.library.library import Library
from vfdesk.library.signed_reports import SignedReport
from vfdesk.paper.saving import make_folder


def copy_to_open(library: Library, report: SignedReport) -> Path:
    """The copy's name says nothing of the patient, since viewers keep lists of recent files."""
    from vfdesk.reports.signing import save_signed

    make_folder(_folder())
    path = _folder() / f"report-{report.checksum[:12]}.pdf"
    save_signed(library, report, path, "opened in the viewer")
    return path


def remove_opened_copies() -> None:
    shutil.rmtree(_folder(), ignore_errors=True)  # on Windows a viewer may hold one until the next start


def _folder() -> Path:
    return user_state_path("vfdesk", appauthor=False) / "opened"
