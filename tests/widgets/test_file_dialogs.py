from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

import vfdesk.ui
from tests.charts import ADA, file_exam, flat_test
from tests.windows import choose, open_patient, save_as, settle


@pytest.mark.parametrize("typed", ["fields.csv", "fields"])
@pytest.mark.parametrize("answer", ["Cancel", "&Replace"])
def test_a_file_is_replaced_only_after_a_yes(qtbot, window, library, tmp_path, typed, answer):
    file_exam(library, library.patients.add(ADA), flat_test())
    open_patient(qtbot, window, "A17")
    (path := tmp_path / "fields.csv").write_text("earlier")
    save_as(qtbot, window, "Export measured fields as a table…", tmp_path / typed)
    box = QApplication.activeModalWidget()
    assert "fields.csv exists already" in box.text() and path.read_text() == "earlier"
    (
        box.button(QMessageBox.Cancel)
        if answer == "Cancel"
        else next(b for b in box.buttons() if b.text() == answer)
    ).click()
    settle(qtbot, window)
    assert (b"A17" in path.read_bytes()) == (answer == "&Replace")


def test_several_files_are_chosen_for_an_import(qtbot, window, tmp_path, monkeypatch):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("id")
    monkeypatch.setattr(window.patients.commands, "import_paths", (chosen := []).extend)
    dialog = choose(qtbot, window, "Import files…")
    dialog.setDirectory(str(tmp_path))
    dialog.findChild(QLineEdit, "fileNameEdit").setText('"a.csv" "b.csv"')
    dialog.accept()
    assert chosen == [tmp_path / "a.csv", tmp_path / "b.csv"]


def test_every_file_chooser_comes_from_one_module():
    sources = Path(vfdesk.ui.__file__).parents[1].rglob("*.py")
    assert [path.name for path in sources if b"QFileDialog" in path.read_bytes()] == ["file_dialogs.py"]
