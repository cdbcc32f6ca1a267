"""Builds the application and this system's installers, into dist/. Needs vfdesk's `package` extra."""

import argparse
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from installers import contents, linux, macos, windows
from vfdesk import __version__

CLINIC_LIMIT_MB = 350
_FORMS_BY_SYSTEM: dict[str, dict[str, Callable[[Path, str, Path, bool], Path]]] = {
    "linux": {"deb": linux.write_deb, "archive": linux.write_archive},
    "win32": {"setup": windows.write_setup},
    "darwin": {"dmg": macos.write_disk_image},
}
FORMS = _FORMS_BY_SYSTEM[sys.platform]


def freeze(edition: str, built: Path) -> None:
    """Leaves the application in the folder `vfdesk` there."""
    here = Path(__file__).resolve().parent
    places = [f"--distpath={built}", f"--workpath={built / 'work'}"]
    command: list[str | Path] = [sys.executable, "-P", "-m", "PyInstaller", "--noconfirm", *places]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (contents.ROOT, here)))}
    if subprocess.call([*command, here / "installers" / "vfdesk.spec", "--", edition], env=environment):
        sys.exit("The application could not be built, as shown above.")
    shutil.copy(built / "vfdesk" / "_internal" / contents.NOTICES, built / "vfdesk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edition", nargs="?", choices=contents.EXTRAS, default="clinic")
    parser.add_argument("--form", choices=FORMS, help="pack only this one")
    parser.add_argument("--quick", action="store_true", help="compress as fast as possible")
    asked = parser.parse_args()
    try:
        distribution("pyinstaller"), contents.required_distributions(asked.edition)
    except PackageNotFoundError as error:
        extras = ",".join(("package", *contents.EXTRAS[asked.edition]))
        sys.exit(f'{error.name} is not installed. Run: pip install -e ".[{extras}]"')

    built, out = contents.ROOT / "build" / asked.edition, contents.ROOT / "dist"
    freeze(asked.edition, built)
    out.mkdir(exist_ok=True)
    system = platform.system().lower().replace("darwin", "macos")
    stem = out / f"vfdesk-{__version__}-{asked.edition}-{system}-{platform.machine().lower()}"
    for form in [asked.form] if asked.form else FORMS:
        path = FORMS[form](built, asked.edition, stem, asked.quick)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        path.with_name(f"{path.name}.sha256").write_bytes(f"{digest}  {path.name}\n".encode())
        size_mb = path.stat().st_size / 1e6
        print(f"{path}: {size_mb:.0f} MB")
        if asked.edition == "clinic" and size_mb >= CLINIC_LIMIT_MB:
            sys.exit(f"The clinic edition must stay under {CLINIC_LIMIT_MB} MB.")


if __name__ == "__main__":
    main()
