"""The macOS disk image."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from installers.contents import NOTICES
from vfdesk import __version__

IDENTIFIER = "vfdesk.vfdesk"
_ROUND = f"{IDENTIFIER}.round"
INFO = {
    "CFBundleExecutable": "vfdesk-window",
    "CFBundleShortVersionString": __version__,
    "CFBundleVersion": __version__,
    "LSApplicationCategoryType": "public.app-category.medical",
    "NSRequiresAquaSystemAppearance": False,
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "vfdesk grading package",
            "CFBundleTypeRole": "Editor",
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": [_ROUND],
        }
    ],
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": _ROUND,
            "UTTypeConformsTo": ["public.data"],
            "UTTypeTagSpecification": {"public.filename-extension": ["vfround"]},
        }
    ],
}


def write_disk_image(built: Path, _edition: str, stem: Path, quick: bool) -> Path:
    path = stem.with_name(f"{stem.name}.dmg")
    with tempfile.TemporaryDirectory(dir=built) as name:
        # ditto keeps the signatures that PyInstaller made.
        subprocess.run(["ditto", built / "vfdesk.app", Path(name, "vfdesk.app")], check=True)
        shutil.copy(built / "vfdesk" / NOTICES, name)
        Path(name, "Applications").symlink_to("/Applications")
        Path(name).chmod(0o755)
        options = ["-volname", f"vfdesk {__version__}", "-format", "ULFO" if quick else "ULMO", "-ov"]
        subprocess.run(["hdiutil", "create", "-srcfolder", name, *options, path], check=True)
    return path
