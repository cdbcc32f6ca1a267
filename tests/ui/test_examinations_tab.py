from datetime import date

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.charts import import_files
from tests.followed import file_series
from tests.windows import open_patient, open_tab


def test_the_row_that_the_buttons_act_on_is_in_view(qtbot, window, library, tmp_path):
    header = "id,eye,date,pattern," + ",".join(f"p{number}" for number in range(1, 55))
    rows = [f"A17,OD,{date(year, 1, 1)},24-2" + ",28" * 54 for year in range(1970, 2020)]
    (tmp_path / "fields.csv").write_text("\n".join([header, *rows]))
    import_files(library, tmp_path / "fields.csv")
    open_patient(qtbot, window, "A17")
    window.session.select(when=window.session.chart.visits()[0])
    table = open_tab(qtbot, window, "Examinations").table
    assert table.selected_places() == [49]  # the oldest comes last
    qtbot.waitUntil(lambda: table.viewport().rect().contains(table.visualRect(table.currentIndex()).center()))


def test_a_row_is_selected_although_shift_is_held(qtbot, window, library):
    """With none, the preview would go on showing the last patient's examination."""
    file_series(library, np.zeros(3))
    open_patient(qtbot, window, "A17")
    QTest.keyPress(window.windowHandle(), Qt.Key_F24, Qt.ShiftModifier)
    try:
        table = open_tab(qtbot, window, "Examinations").table
    finally:
        QTest.keyRelease(window.windowHandle(), Qt.Key_F24)
    assert table.selected_places() == [0]
