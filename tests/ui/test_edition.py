"""The clinic edition says so wherever training or a GPU would be."""

import sys

import pytest
from typer.testing import CliRunner

from tests.ui.test_models_workspace import open_models
from vfdesk import __version__
from vfdesk.__main__ import main
from vfdesk.cli.app import app


@pytest.fixture
def clinic_edition(monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)  # how Python marks a module as absent
    monkeypatch.setattr(sys, "frozen", True, raising=False)


@pytest.mark.parametrize(
    "command",
    ["train disc --out model", "predict eye.jpg --eye OD --device cuda", "benchmark estimate heatmaps"],
)
def test_commands_name_the_edition_and_never_pip(clinic_edition, command, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vfdesk.__main__._run", lambda arguments: app(arguments))
    monkeypatch.setattr(sys, "argv", ["vfdesk", *command.split()])
    with pytest.raises(SystemExit) as stopped:
        main()
    said = capsys.readouterr().err
    assert stopped.value.code == 1 and "this is the clinic edition" in said and "whoever installed" in said
    assert not any(word in said for word in ("pip", "torch", "[train]"))


def test_the_version_names_the_edition(clinic_edition):
    assert CliRunner().invoke(app, ["--version"]).stdout == f"vfdesk {__version__}, clinic edition\n"


def test_the_train_tab_says_so_at_once_and_still_builds_norms(clinic_edition, qtbot, window):
    view = open_models(qtbot, window, 2).training
    assert "this is the clinic edition" in view.status.text() and not view.start.isEnabled()
    view.form.task.setCurrentText("gcipl")
    assert view.start.isEnabled()


def test_the_window_benchmark_sends_no_one_to_pip(clinic_edition, monkeypatch):
    said = CliRunner().invoke(app, ["benchmark", "window", "--json"]).stdout
    assert "no installer holds it" in said and "pip" not in said
