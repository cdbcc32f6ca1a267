import subprocess
import sys

_RACE = """
import sys, threading
import vfdesk
from PySide6 import QtCore, QtGui, QtWidgets

def ask_for_every_class():
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)

sys.setswitchinterval(0.00005)
for _ in range(2):
    threading.Thread(target=ask_for_every_class).start()
"""


def test_two_threads_may_ask_for_the_same_qt_class_at_once(monkeypatch):
    monkeypatch.setenv("PYSIDE6_OPTION_LAZY", "1")
    assert subprocess.run([sys.executable, "-c", _RACE], timeout=60).returncode == 0
