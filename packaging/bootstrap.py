"""Sets up .venv beside the checkout, then runs vfdesk or its tests. Needs only the standard library.

    python packaging/bootstrap.py [--no-training] run [ARGUMENTS FOR vfdesk]
    python packaging/bootstrap.py [--no-training] test [ARGUMENTS FOR pytest]

--no-training leaves torch out: the install is far smaller, and cannot train or use a GPU.
"""

from __future__ import annotations  # an older Python must get far enough to be told so

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")
STAMP = VENV / "vfdesk-installed.txt"
OLDEST_PYTHON = (3, 11)

# Debian's name for a library's package follows from the file's name, except for these.
_DEBIAN_NAMES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libX11.so.6": "libx11-6",
    "libz.so.1": "zlib1g",
}


def main(arguments: list[str]) -> int:
    training = "--no-training" not in arguments
    command, *rest = [each for each in arguments if each != "--no-training"] or [""]
    if command not in ("run", "test"):
        print(__doc__, file=sys.stderr)
        return 0 if command in ("-h", "--help") else 2
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("vfdesk needs Python 3.11 or later. Run this script with one.")
    install({extra for extra, wanted in (("train", training), ("test", command == "test")) if wanted})
    opens_window = (
        command == "run" and len(rest) <= 2 and all(each.startswith("--library") for each in rest[:1])
    )
    if command == "test" or opens_window:
        check_qt(on_screen=opens_window and "QT_QPA_PLATFORM" not in os.environ)
    if command == "test":
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", "--maxprocesses", "4", *rest], cwd=ROOT)
    return subprocess.call([SCRIPTS / "vfdesk", *rest])  # paths in the arguments are the caller's


def install(extras: set[str]) -> None:
    """Does nothing while pyproject.toml is unchanged and the extras are there."""
    state = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamped = STAMP.read_text(encoding="ascii").split() if STAMP.is_file() and PYTHON.exists() else []
    if stamped[:1] == [state] and extras <= set(stamped[1:]):
        return
    if (
        not PYTHON.exists()
        or subprocess.run([PYTHON, "-m", "pip", "--version"], capture_output=True).returncode
    ):
        _step([sys.executable, "-m", "venv", VENV], "On Debian and Ubuntu, install python3-venv first.")
    extras |= set(stamped[1:])
    target = f".[{','.join(sorted(extras))}]" if extras else "."
    print("Installing vfdesk and what it needs. The first time takes some minutes.", file=sys.stderr)
    _step(
        [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--editable", target],
        "Check the network, and that the disk has room.",
    )
    STAMP.write_text(" ".join([state, *sorted(extras)]), encoding="ascii")


def _step(command: list[str | Path], remedy: str) -> None:
    # Standard output is kept for the program, whose JSON a script may be reading.
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"Setting up .venv failed, as shown above. {remedy}")


def check_qt(on_screen: bool) -> None:
    """Qt's own message for a missing library does not say which."""
    if sys.platform != "linux":
        return
    patterns = ["lib/libQt6Widgets.so.6"]
    if on_screen and "WAYLAND_DISPLAY" not in os.environ:
        patterns.append("plugins/platforms/libqxcb.so")
    binaries = [
        path for each in patterns for path in VENV.glob(f"lib/python*/site-packages/PySide6/Qt/{each}")
    ]
    report = subprocess.run(
        ["ldd", *binaries], capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}
    )
    if advice := missing_library_advice(report.stdout):
        sys.exit(advice)


def missing_library_advice(ldd_output: str) -> str:
    missing = sorted(set(re.findall(r"(\S+) => not found", ldd_output)))
    if not missing:
        return ""
    packages = " ".join(sorted({_debian_package(name) for name in missing}))
    return (
        f"Qt needs these system libraries: {', '.join(missing)}.\n"
        f"On Debian and Ubuntu: sudo apt-get install {packages}"
    )


def _debian_package(library: str) -> str:
    name, _, version = library.lower().partition(".so.")
    return _DEBIAN_NAMES.get(library, f"{name}{'-' if name[-1].isdigit() else ''}{version}")


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
