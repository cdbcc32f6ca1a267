"""`vfdesk --self-check`: loads every module and plug-in, even those that only a rare command needs."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator

import vfdesk
from vfdesk.edition import torch_is_installed

_TRAINING_ONLY = ("torch", "torchvision", "timm", "onnx", "onnxscript")


def self_check() -> int:
    """Prints what is missing, and returns the exit status."""
    problems = [*_environment_problems(), *_module_problems()]
    for check in (_keyring_problems, _postgresql_problems, _qt_problems):
        try:
            problems += check()
        except ImportError as error:
            problems.append(str(error))
    print("\n".join(problems) or "Nothing is missing.")
    return int(bool(problems))


def _environment_problems() -> Iterator[str]:
    # Nothing asks for this class before pyqtgraph is imported.
    if (qt := sys.modules.get("PySide6.QtCore")) and "QXmlStreamReader" not in vars(qt):
        yield "Qt was loaded before vfdesk, and makes its classes on demand, which can crash the window"
    bundle = getattr(sys, "_MEIPASS", None)  # only an installer's vfdesk has one
    if bundle and sys.platform != "win32":  # Windows finds the libraries by PATH
        yield from (
            f"{name} would reach other programs" for name, value in os.environ.items() if bundle in value
        )


def _module_problems() -> Iterator[str]:
    for module in pkgutil.walk_packages(vfdesk.__path__, "vfdesk."):
        if ".migrations." not in module.name:  # Alembic runs these itself
            try:
                importlib.import_module(module.name)
            except ImportError as error:
                if torch_is_installed() or (error.name or "").partition(".")[0] not in _TRAINING_ONLY:
                    yield f"{module.name}: {error}"


def _keyring_problems() -> Iterator[str]:
    import keyring.backend

    keyring.backend.get_all_keyring()
    wanted = {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, "SecretService")
    if f"keyring.backends.{wanted}" not in sys.modules:
        yield f"keyring does not find its {wanted} back end"


def _postgresql_problems() -> Iterator[str]:
    import psycopg
    import sqlalchemy

    sqlalchemy.create_engine("postgresql+psycopg://")  # loads the dialect, and connects to nothing
    if psycopg.pq.__impl__ != "binary":
        yield "psycopg lacks its own libpq"


def _qt_problems() -> Iterator[str]:
    from PySide6.QtGui import QImageReader
    from PySide6.QtWidgets import QApplication

    _application = QApplication(["vfdesk", "-platform", "offscreen"])
    formats = {bytes(name.data()).decode() for name in QImageReader.supportedImageFormats()}
    yield from (f"Qt cannot read {name}" for name in {"svg", "jpeg", "png"} - formats)
