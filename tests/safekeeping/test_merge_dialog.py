from PySide6.QtWidgets import QApplication

from tests.charts import ADA, file_exam, flat_test
from tests.full_library import MARKED
from tests.windows import choose, click, open_patient, settle

MERGE = "Merge another chart into the open one…"


def test_charts_that_disagree_are_merged_only_when_confirmed_and_parted_again(qtbot, window, library):
    library.patients.add(ADA)
    file_exam(library, library.patients.add(MARKED), flat_test())
    open_patient(qtbot, window, "A17")
    choose(qtbot, window, MERGE)
    dialog = QApplication.activeModalWidget()
    dialog.other_id.setText(MARKED.patient_id)
    settle(qtbot, window)
    assert "1947-11-23 in ZQ-90417, 1960-03-14 in A17" in dialog.conflicts.text()
    assert not dialog.merge_button.isEnabled() and not dialog.undo_button.isVisible()
    dialog.confirmed.setChecked(True)
    click(qtbot, window, dialog.merge_button)
    assert "Merged chart ZQ-90417 into A17" in dialog.details.toPlainText()
    assert len(window.session.chart.fields) == 1
    dialog.reject()

    choose(qtbot, window, MERGE)
    click(qtbot, window, (dialog := QApplication.activeModalWidget()).undo_button)
    dialog.reject()
    assert window.session.chart.fields == ()
    assert len(library.chart(library.patients.with_id(MARKED.patient_id).key).fields) == 1
