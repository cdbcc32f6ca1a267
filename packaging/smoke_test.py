"""Installs vfdesk, uses it from a clean environment, upgrades it and removes it. It takes some minutes.

On Linux it needs a display, xwininfo and ImageMagick's import: run it under xvfb-run.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from installers import samples
from installers.contents import ROOT
from installers.installing import form_of
from vfdesk.log import log_file

_KEPT_VARIABLES = ("DISPLAY", "XAUTHORITY", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE")
_LIMIT_S = 900
_SETTLING_S = 10


def check(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


class Installed:
    """It sees no Python, no checkout and no variable of whoever runs the test."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.home, self.files = folder, scratch / "home", scratch / "files"
        self.home.mkdir()
        self.files.mkdir()
        self._environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self._environment |= {"HOME": str(self.home), "PATH": str(self.files)}
        if sys.platform == "win32":  # its data folder follows no variable
            self._environment["VFDESK_LIBRARY"] = str(self.home / "library")

    def start(self, program: str, *arguments: str, **options: Any) -> "subprocess.Popen[str]":
        command = [str(self.folder / program), *arguments]
        return subprocess.Popen(command, cwd=self.files, env=self._environment, text=True, **options)

    def says(self, command: str, status: int = 0) -> str:
        running = self.start("vfdesk", *command.split(), stdout=subprocess.PIPE)
        printed = running.communicate(timeout=_LIMIT_S)[0]
        if running.returncode != status:
            sys.exit(f"FAILED: `vfdesk {command}` ended with {running.returncode}\n{printed}")
        return printed

    def records(self, command: str, status: int = 0) -> list[Any]:
        return [json.loads(line) for line in self.says(f"{command} --json", status).splitlines()]

    def stored(self) -> dict[Path, str]:
        paths = filter(Path.is_file, self.home.rglob("*"))
        return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def use_commands(vfdesk: Installed) -> None:
    check("Nothing is missing" in vfdesk.says("--self-check"), "every module and plug-in loads")
    names = {path.parent.name for path in (ROOT / "models").glob("*/card.json")}
    check({model["name"] for model in vfdesk.records("models")} == names, f"{len(names)} models are inside")
    for name in samples.write_photographs(vfdesk.files):
        predict = f"predict {name} --eye OS --device cpu"
        from_source = [sys.executable, "-m", "vfdesk", *predict.split(), "--json"]
        expected = json.loads(subprocess.check_output(from_source, cwd=vfdesk.files))["points"]
        points = vfdesk.records(predict)[0]["points"]
        error_db = max(abs(one["db"] - other["db"]) for one, other in zip(points, expected, strict=True))
        check(error_db < 0.02, f"the field of {name} is within {error_db:.2f} dB of the checkout's")
    added = vfdesk.records("import eye.jpg --patient SMOKE --eye OS --date 2024-05-01")
    check(added[0]["status"] == "added", "a new library takes a photograph")
    vfdesk.records("report --patient SMOKE --out report.pdf")
    pdf = (vfdesk.files / "report.pdf").read_bytes()
    check(pdf.startswith(b"%PDF") and b"/FontFile" in pdf and b"/Image" in pdf, "a PDF has text and pictures")
    check(vfdesk.records("read report.pdf")[0]["title"] == "vfdesk report", "PDFium reads that PDF")


def use_training(vfdesk: Installed) -> None:
    train = f"train disc --cohort {samples.write_cohort(vfdesk.files)} --epochs 1 --out trained"
    if "full edition" in vfdesk.says("--version"):
        vfdesk.records(train)
        (field,) = vfdesk.records("predict eye.jpg --eye OS --model ./trained")
        check(len(field["points"]) == 59 and "trained" in str(field["model"]), "a model is trained and used")
        return
    for command in (train, "predict eye.jpg --eye OS --device cuda", "benchmark estimate"):
        error = vfdesk.records(command, status=1)[0]["error"]
        check("clinic edition" in error and "[train]" not in error, f"{command.split()[0]} says: {error}")


def use_window(vfdesk: Installed, screenshot: Path) -> None:
    window = vfdesk.start("vfdesk" if sys.platform == "linux" else "vfdesk-window")
    try:
        deadline = time.monotonic() + 120
        while sys.platform == "linux" and not _is_on_screen():
            if window.poll() is not None or time.monotonic() > deadline:
                check(False, "the window opens")
            time.sleep(1)
        time.sleep(_SETTLING_S)
        check(window.poll() is None, "the window stays open")
        if sys.platform == "linux":
            subprocess.run(["import", "-window", "root", screenshot], check=True)
            loaded = Path(f"/proc/{window.pid}/maps").read_text()
            builders = (f" {ROOT}/", "site-packages", "/lib/python3")
            check(not any(place in loaded for place in builders), "it has loaded nothing of the builder's")
    finally:
        window.kill()
        window.wait()
    logs = filter(Path.exists, [log_file()]) if sys.platform == "win32" else vfdesk.home.rglob("vfdesk.log")
    check(not any(b"crash" in path.read_bytes() for path in logs), "no crash is logged")


def _is_on_screen() -> bool:
    """A refusal's dialog is narrower."""
    windows = subprocess.check_output(["xwininfo", "-root", "-tree"], text=True, errors="replace")
    return bool(re.search(r'\("vfdesk" "vfdesk"\) +\d{4}x', windows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("installer", type=Path)
    parser.add_argument("--upgrade-to", type=Path, help="another version or edition; else the same again")
    asked = parser.parse_args()
    installer, upgrade = asked.installer.resolve(), (asked.upgrade_to or asked.installer).resolve()
    with tempfile.TemporaryDirectory() as name:
        form = form_of(installer, Path(name))
        vfdesk = Installed(form.folder, Path(name))
        try:
            form.install(installer)
            use_commands(vfdesk)
            use_training(vfdesk)
            use_window(vfdesk, installer.with_name(f"{installer.name}.png"))
            before = vfdesk.stored()
            check(any(path.name == "library.sqlite" for path in before), "the library is in the home folder")
            form.install(upgrade)
            check(vfdesk.stored() == before, "upgrading changes no file there")
            check(vfdesk.records("check")[0]["ok"], f"{vfdesk.says('--version').strip()} finds it sound")
            check([row["patient"] for row in vfdesk.records("list")] == ["SMOKE"], "and lists its patient")
            before = vfdesk.stored()
        finally:
            if form.folder.exists():
                form.remove()
        check(not form.folder.exists(), "uninstalling removes the program")
        check(vfdesk.stored() == before, "and changes no file in the home folder")


if __name__ == "__main__":
    main()
