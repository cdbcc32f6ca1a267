"""Installing and removing each form, as its user would."""

import os
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Form:
    folder: Path  # it holds the programs
    install: Callable[[Path], object]
    remove: Callable[[], object]


def form_of(installer: Path, scratch: Path) -> Form:
    forms = {".deb": _deb, ".gz": _archive, ".exe": _setup, ".dmg": _disk_image}
    if installer.suffix not in forms or not installer.is_file():
        sys.exit(f"{installer} is not an installer. Give a file that build_installers.py made.")
    form = forms[installer.suffix](scratch)
    if form.folder.exists():
        sys.exit(f"vfdesk is installed in {form.folder}, and this test would remove it.")
    return form


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def _deb(_scratch: Path) -> Form:
    dpkg = ["dpkg"] if os.geteuid() == 0 else ["sudo", "dpkg"]
    return Form(
        Path("/opt/vfdesk"),
        lambda installer: _run(*dpkg, "--install", installer),
        lambda: _run(*dpkg, "--purge", "vfdesk", "vfdesk-full"),
    )


def _archive(scratch: Path) -> Form:
    place = scratch / "a portable place"

    def install(installer: Path) -> None:
        shutil.rmtree(place, ignore_errors=True)
        with tarfile.open(installer) as archive:
            archive.extractall(place, filter="data")

    return Form(place / "vfdesk", install, lambda: shutil.rmtree(place))


def _setup(_scratch: Path) -> Form:
    folder, quiet = Path(os.environ["PROGRAMFILES"], "vfdesk"), ("/VERYSILENT", "/SUPPRESSMSGBOXES")

    def remove() -> None:
        _run(folder / "unins000.exe", *quiet)
        deadline = time.monotonic() + 300
        while folder.exists() and time.monotonic() < deadline:  # a copy of it finishes the work
            time.sleep(1)

    return Form(folder, lambda installer: _run(installer, *quiet, "/ALLUSERS"), remove)


def _disk_image(scratch: Path) -> Form:
    application, volume = scratch / "vfdesk.app", scratch / "volume"

    def install(installer: Path) -> None:
        shutil.rmtree(application, ignore_errors=True)
        _run("hdiutil", "attach", "-nobrowse", "-mountpoint", volume, installer)
        try:
            _run("ditto", volume / "vfdesk.app", application)
        finally:
            _run("hdiutil", "detach", volume)

    return Form(application / "Contents" / "MacOS", install, lambda: shutil.rmtree(application))
