"""What can be known without a build. `packaging/smoke_test.py` tries the real thing."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from installers import contents, launcher, licences, linux
from installers.icons import write_icon
from vfdesk import __version__
from vfdesk.paths import RELEASED_MODELS, RESOURCES
from vfdesk.processes import module_command

on_debian = pytest.mark.skipif(
    not all(map(shutil.which, ("dpkg-deb", "objdump"))), reason="needs dpkg and binutils"
)


def test_the_launcher_takes_the_commands_of_child_processes():
    def heard(*asked, **options):
        return launcher.asked_for(module_command(*asked, **options)[1:])

    assert heard("vfdesk.formats.gdcm_process", "-m", "all") == (
        "vfdesk.formats.gdcm_process",
        ["-m", "all"],
        False,
    )
    assert heard("vfdesk", "predict", unbuffered=True) == ("vfdesk", ["predict"], True)
    assert heard("pip", "list")[0] == "vfdesk"  # it is no general Python
    assert launcher.asked_for(["a b.vfround"]) == ("vfdesk", ["a b.vfround"], False)


def test_no_child_process_is_started_in_another_way():
    sources = (contents.ROOT / "vfdesk").rglob("*.py")
    assert [path.name for path in sources if b"sys.executable" in path.read_bytes()] == ["processes.py"]


@pytest.mark.parametrize("users_own", [{}, {"LD_LIBRARY_PATH": "/theirs"}])
def test_other_programs_get_the_users_environment(users_own, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    environment = {
        "HOME": "/h",
        "LD_LIBRARY_PATH": "/app",
        "QT_PLUGIN_PATH": "/app",
        "_PYI_ARCHIVE_FILE": "/app",
    }
    launcher.restore_environment(environment := environment | {f"{k}_ORIG": v for k, v in users_own.items()})
    assert environment == {"HOME": "/h"} | users_own


def test_models_resources_migrations_and_late_imports_are_collected():
    files = {Path(source): folder for source, folder in contents.own_files()}
    assert files[RELEASED_MODELS] == "vfdesk/_data/models" and files[RESOURCES] == "vfdesk/_data/resources"
    assert {"env.py", "0001_first_tables.py"} <= {path.name for path in files}
    assert {"vfdesk", "vfdesk.__main__", "vfdesk.ui.benchmark_library"} <= set(contents.own_modules())


def test_the_clinic_edition_has_only_what_vfdesk_requires():
    required = contents.required_distributions("clinic")
    assert {"psycopg-binary", "shiboken6", "mako"} <= required  # by an extra, and by other packages
    assert required.isdisjoint({"torch", "scikit-learn", "pytest", "oct-converter"})
    excluded = contents.excluded_modules("clinic")
    assert {"pytest", "readline"} <= set(excluded) and {"numpy", "vfdesk", "_gdcm"}.isdisjoint(excluded)


def test_only_chosen_system_libraries_are_carried():
    names = ["libreadline.so.8", "libstdc++.so.6", "libsqlite3.so.0", "libpython3.11.so.1.0", "libcuda.so.1"]
    kept = contents.wanted((name, f"/lib/x86_64-linux-gnu/{name}", "BINARY") for name in names)
    assert [place for place, _, _ in kept] == ["libsqlite3.so.0", "libpython3.11.so.1.0"]


@pytest.mark.parametrize(
    ("licence", "is_gpl"),
    [
        ("GPL-3.0-or-later", True),
        ("MIT AND GPL-2.0-only", True),
        ("AGPLv3", True),
        ("GNU General Public License v3 (GPLv3)", True),
        ("GNU Lesser General Public License v3 (LGPLv3)", False),
        ("LGPL-3.0-only OR GPL-2.0-only OR GPL-3.0-only", False),
        ("GPL-3.0-or-later WITH GCC-exception-3.1", False),
    ],
)
def test_the_gpl_is_told_from_its_relatives(licence, is_gpl):
    assert licences.is_gpl(licence) is is_gpl


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Makes a package, among no others, and gives its one module."""

    def install(name, licence):
        (info := tmp_path / f"{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\nLicense-Expression: {licence}\n")
        (info / "COPYING").write_text(f"The terms of {name}")
        (info / "RECORD").write_text(f"{name}.py,,\n{info.name}/COPYING,,\n")
        (module := tmp_path / f"{name}.py").touch()
        return module

    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    return install


def test_the_notices_are_of_what_is_bundled(installed):
    bundled, _ = installed("carried", "MIT"), installed("unused", "GPL-3.0-only")
    text = licences.notices(licences.components([bundled, Path(os.__file__), Path(launcher.__file__)]))
    assert "carried 1.0: MIT" in text and "The terms of carried" in text and "terms of unused" not in text
    assert "PYTHON SOFTWARE FOUNDATION LICENSE" in text and "GNU LESSER GENERAL PUBLIC LICENSE" in text


def test_the_gpl_or_an_unknown_file_stops_the_build(installed, tmp_path):
    for source, why in (
        (installed("copyleft", "GPL-3.0-only"), "copyleft 1.0 is under the GPL"),
        (tmp_path / "libQt6VirtualKeyboard.so.6", "is under the GPL"),
        (tmp_path / "libstray.so", "licence is unknown"),
    ):
        with pytest.raises(SystemExit, match=why):
            licences.components([source])


@pytest.mark.parametrize("name", ["vfdesk.ico", "vfdesk.icns"])
def test_icons_are_drawn(qapp, tmp_path, name):
    icon = np.asarray(Image.open(write_icon(tmp_path / name)).convert("RGBA"))
    assert len(icon) >= 256 and icon[0, 0, 3] == 0
    assert icon[len(icon) // 2, 8].tolist() == pytest.approx([0x0B, 0x66, 0xC3, 255], abs=2)


@pytest.fixture
def built(tmp_path):
    """An application that prints its arguments, made under a strict umask."""
    (folder := tmp_path / "built" / "vfdesk").mkdir(mode=0o700, parents=True)
    shutil.copy("/bin/echo", folder / "vfdesk")
    (folder / contents.NOTICES).touch(mode=0o600)
    return folder.parent


@on_debian
def test_a_deb_runs_no_script_and_stays_out_of_home_folders(built, tmp_path):
    path = linux.write_deb(built, "clinic", tmp_path / "vfdesk-0.1", quick=True)
    subprocess.run(["dpkg-deb", "--raw-extract", path, root := tmp_path / "root"], check=True)
    assert sorted(os.listdir(root)) == ["DEBIAN", "opt", "usr"]  # noqa: PTH208
    (control,) = (root / "DEBIAN").iterdir()
    for line in (f"Version: {__version__}\n", "Depends: libc6 (>= 2.", "Replaces: vfdesk-full\n"):
        assert line in control.read_text()
    assert (root / "opt/vfdesk" / contents.NOTICES).stat().st_mode & 0o777 == 0o644
    assert (root / "usr/share/applications/vfdesk.desktop").is_file()


@on_debian
def test_the_archive_adds_itself_to_the_menu_and_takes_itself_out(built, tmp_path):
    with tarfile.open(linux.write_archive(built, "clinic", tmp_path / "vfdesk-0.1", quick=True)) as archive:
        archive.extractall(tmp_path / "R&D tools", filter="data")
    script = tmp_path / "R&D tools/vfdesk/add-to-menu"
    entry = Path(os.environ["XDG_DATA_HOME"], "applications/vfdesk.desktop")
    subprocess.run([script], check=True)
    starts = [line for line in entry.read_text().splitlines() if line.startswith("Exec=")]
    assert starts == [f'Exec="{script.parent}/vfdesk" %f']
    subprocess.run([script, "--remove"], check=True)
    assert not entry.exists()
