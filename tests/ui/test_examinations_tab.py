from datetime import date

from tests.charts import import_files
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
