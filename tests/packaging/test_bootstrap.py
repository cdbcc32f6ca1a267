import importlib.util
from pathlib import Path

import pytest


@pytest.fixture
def bootstrap(tmp_path, monkeypatch):
    """The script in a checkout of its own, with the commands that it would run listed in `ran`."""
    script = tmp_path / "packaging" / "bootstrap.py"
    script.parent.mkdir()
    script.write_bytes((Path(__file__).parents[2] / "packaging" / "bootstrap.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text("one")
    spec = importlib.util.spec_from_file_location("bootstrap", script)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.ran = []

    def call(command, **_):
        module.ran.append(str(command[-1]))
        module.SCRIPTS.mkdir(parents=True, exist_ok=True)
        module.PYTHON.touch()
        return 0

    monkeypatch.setattr(module.subprocess, "call", call)
    monkeypatch.setattr(
        module.subprocess, "run", lambda *_, **__: module.subprocess.CompletedProcess([], 0, "")
    )
    return module


def test_it_installs_only_what_is_new(bootstrap):
    def ran(*arguments):
        bootstrap.ran.clear()
        bootstrap.main(list(arguments))
        return bootstrap.ran

    assert ran("--no-training", "run", "list") == [str(bootstrap.VENV), ".", "list"]
    assert ran("test", "-x") == [".[test,train]", "-x"]
    assert ran("run", "list") == ["list"]
    (bootstrap.ROOT / "pyproject.toml").write_text("two")
    assert ran("run", "list") == [".[test,train]", "list"]


def test_missing_libraries_are_named_with_their_debian_packages(bootstrap):
    missing = ("libEGL.so.1", "libxcb-cursor.so.0", "libxkbcommon-x11.so.0", "libglib-2.0.so.0")
    output = "\tlibm.so.6 => /lib/libm.so.6 (0x1)\n" + "".join(f"\t{name} => not found\n" for name in missing)
    advice = bootstrap.missing_library_advice(output)
    assert advice.endswith("install libegl1 libglib2.0-0 libxcb-cursor0 libxkbcommon-x11-0")
    assert "libm" not in advice
