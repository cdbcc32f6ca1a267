import subprocess
import sys

import pytest

_WITHOUT = """
import sys
from importlib.machinery import PathFinder
absent, find = sys.argv.pop().split(), PathFinder.find_spec
PathFinder.find_spec = lambda name, *where: None if name in absent else find(name, *where)
from vfdesk.__main__ import main
main()
"""


@pytest.mark.parametrize(
    ("broken", "status", "said"), [("", 0, "Nothing is missing"), ("psycopg", 1, "psycopg")]
)
def test_the_clinic_edition_checks_itself_without_an_installer(broken, status, said):
    command = [
        sys.executable,
        "-c",
        _WITHOUT,
        "--self-check",
        f"torch torchvision timm onnx sklearn {broken}",
    ]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (status, "") and said in checked.stdout


def test_qt_loaded_before_vfdesk_is_reported(monkeypatch):
    monkeypatch.delenv("PYSIDE6_OPTION_LAZY", raising=False)
    command = [sys.executable, "-c", f"import PySide6.QtCore{_WITHOUT}", "--self-check", "torch timm onnx"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 1 and "Qt was loaded before vfdesk" in checked.stdout
