import json
import os
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings

import_module("vfdesk")  # before pytest-qt loads Qt, as in the program
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run on every core
os.environ.setdefault("VFDESK_DEBUG", "1")
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # never that of whoever runs the tests
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_data(request):
    if not PUBLIC_DATA.is_dir():
        stop = pytest.fail if request.config.getoption("--require-data") else pytest.skip
        stop("the public data sets are not beside the checkout, in ../shared/data")
    return PUBLIC_DATA


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test may touch the library, models or settings of whoever runs it."""
    monkeypatch.setenv("VFDESK_LIBRARY", str(tmp_path / "library"))
    monkeypatch.delenv("VFDESK_USER", raising=False)
    for variable in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="put every test's `library` on PostgreSQL")
    parser.addoption(
        "--require-data", action="store_true", help="fail, not skip, without the public data sets"
    )
    parser.addoption(
        "--approve-images", action="store_true", help="keep what is drawn now as the approved images"
    )


@pytest.fixture(scope="session")
def server():
    from tests.servers import PostgresqlServer, programs

    if not programs():
        pytest.skip("PostgreSQL is not installed (the Debian package postgresql)")
    started = PostgresqlServer()
    yield started
    started.close()


@pytest.fixture
def passwords():
    """What is in a keyring that lasts for this test."""
    import keyring

    from tests.servers import MemoryKeyring

    before, memory = keyring.get_keyring(), MemoryKeyring()
    keyring.set_keyring(memory)
    yield memory.passwords
    keyring.set_keyring(before)


@pytest.fixture
def on_server(server, private_home, monkeypatch):
    """The URL of an empty database, where commands and the window find their library in this test."""
    monkeypatch.setenv("VFDESK_LIBRARY", url := server.new_database())
    return url


@pytest.fixture(scope="session")
def empty_library(tmp_path_factory):
    """Copying it is quicker than migrating."""
    from vfdesk.library.library import Library

    with Library(tmp_path_factory.mktemp("empty") / "library") as made:
        return made.folder


@pytest.fixture
def library(private_home, request):
    """The empty library that commands and the window open in this test."""
    from vfdesk.library.library import Library

    usual, server = "postgresql" if request.config.getoption("--postgresql") else "sqlite", None
    if getattr(request, "param", usual) == "postgresql":
        server = request.getfixturevalue("server")
        os.environ["VFDESK_LIBRARY"] = server.new_library()  # `private_home` undoes it
    elif not Path(folder := os.environ["VFDESK_LIBRARY"]).exists() and "://" not in folder:
        shutil.copytree(request.getfixturevalue("empty_library"), folder)
    with Library() as opened:
        yield opened
    if server:  # at once, while its files have not reached the disk
        server.execute(f"DROP DATABASE {opened.location.database} WITH (FORCE)")


@pytest.fixture
def vfdesk(capsys, monkeypatch, qapp):
    """Gives the exit status and the JSON lines."""
    from vfdesk.__main__ import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vfdesk", *map(str, arguments), "--json"])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


@pytest.fixture(scope="session")
def grape(public_data, tmp_path_factory):
    """The folder of GRAPE's cohort and field tables."""
    from vfdesk.subjects.photo.training.grape import write_tables

    return write_tables(public_data / "grape", tmp_path_factory.mktemp("grape"))[0].parent


@pytest.fixture
def window(qtbot, library, tmp_path):
    """The real window on this test's library, on a small laptop's screen."""
    from PySide6.QtCore import QSettings, Qt
    from PySide6.QtWidgets import QApplication, QDialog

    from tests.windows import settle
    from vfdesk.ui.main_window import MainWindow

    QApplication.setAttribute(Qt.AA_DontUseNativeDialogs)
    QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, str(tmp_path / "home"))
    shown = MainWindow(library)
    qtbot.addWidget(shown, before_close_func=lambda _: [d.done(0) for d in shown.findChildren(QDialog)])
    shown.resize(1366, 730)
    shown.show()
    settle(qtbot, shown)
    return shown
