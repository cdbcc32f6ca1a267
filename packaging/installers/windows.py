"""The Windows installer, by Inno Setup 6."""

import os
import subprocess
from pathlib import Path
from typing import Any

from packaging.version import Version

from installers.icons import write_icon
from vfdesk import __version__


def version_resource(edition: str) -> Any:
    """What Explorer shows among a program's properties."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*Version(__version__).release, 0, 0, 0)[:4]
    texts = {
        "FileDescription": "vfdesk",
        "FileVersion": __version__,
        "ProductName": f"vfdesk, {edition} edition",
        "ProductVersion": __version__,
    }
    table = info.StringTable("040904B0", [info.StringStruct(*pair) for pair in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 0x04B0])])  # English, Unicode
    return info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language])


def write_setup(built: Path, edition: str, stem: Path, quick: bool) -> Path:
    values = {
        "Version": __version__,
        "Edition": edition,
        "Folder": built / "vfdesk",
        "Icon": write_icon(built / "vfdesk.ico"),
        "Level": "fast" if quick else "normal",
    }
    compiler = Path(os.environ["PROGRAMFILES(X86)"], "Inno Setup 6", "ISCC.exe")
    options = [f"/O{stem.parent}", f"/F{stem.name}", *(f"/D{name}={value}" for name, value in values.items())]
    subprocess.run([compiler, "/Q", *options, Path(__file__).with_name("vfdesk.iss")], check=True)
    return stem.with_name(f"{stem.name}.exe")
