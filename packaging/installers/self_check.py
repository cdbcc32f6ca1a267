"""`vfdesk --self-check`, in an installed vfdesk: loads what no import statement shows to PyInstaller."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator

import vfdesk
from vfdesk.edition import torch_is_installed

_TRAINING_ONLY = ("torch", "torchvision", "timm", "onnx", "onnxscript")


def module_problems() -> Iterator[str]:
    for module in pkgutil.walk_packages(vfdesk.__path__, "vfdesk."):
        if ".migrations." not in module.name:  # Alembic runs these itself
            try:
                importlib.import_module(module.name)
            except ImportError as error:
                if torch_is_installed() or (error.name or "").partition(".")[0] not in _TRAINING_ONLY:
                    yield f"{module.name}: {error}"


def plugin_problems() -> Iterator[str]:
    import keyring.backend
    import psycopg
    import sqlalchemy
    from PySide6.QtGui import QImageReader
    from PySide6.QtWidgets import QApplication

    keyring.backend.get_all_keyring()
    wanted = {"linux": "SecretService", "darwin": "macOS", "win32": "Windows"}[sys.platform]
    if f"keyring.backends.{wanted}" not in sys.modules:
        yield f"keyring does not find its {wanted} back end"
    sqlalchemy.create_engine("postgresql+psycopg://")  # loads the dialect, and connects to nothing
    if psycopg.pq.__impl__ != "binary":
        yield "psycopg lacks its own libpq"
    _application = QApplication(["vfdesk", "-platform", "offscreen"])
    formats = {bytes(name.data()).decode() for name in QImageReader.supportedImageFormats()}
    yield from (f"Qt cannot read {name}" for name in {"svg", "jpeg", "png"} - formats)


if __name__ == "__main__":
    home = str(getattr(sys, "_MEIPASS"))  # noqa: B009
    problems = [
        f"{name} would reach other programs"
        for name, value in os.environ.items()
        if home in value and sys.platform != "win32"  # Windows finds the libraries by PATH
    ]
    problems += [*module_problems(), *plugin_problems()]
    print("\n".join(problems) or "Nothing is missing.")
    sys.exit(bool(problems))
