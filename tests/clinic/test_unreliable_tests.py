import numpy as np
import pytest

from tests.charts import import_files
from tests.field_tables import normal_24_2, table_row, write_rows
from vfdesk.clinic.chart_follow_up import series_of_eye
from vfdesk.clinic.cohorts import library_cohort, table_cohort
from vfdesk.clinic.pairing import Pairing
from vfdesk.exams.identity import Eye


@pytest.fixture
def table(tmp_path):
    """MD falls by 1.5 dB a year. The patient presses too readily in the last test."""
    rows = [
        table_row(normal_24_2() - loss_db, date=f"{2015 + year}-06-01", false_pos=share, age=60)
        for year, (loss_db, share) in enumerate(
            [*zip(1.5 * np.arange(5), ["15%", *["0%"] * 4], strict=True), (-4, "16%")]
        )
    ]
    return write_rows(tmp_path / "fields.csv", rows)


def test_the_commands_leave_it_out_and_say_so(vfdesk, table):
    _, [trend] = vfdesk("progression", table)
    assert (trend["md_slope"], trend["unreliable_left_out"]) == (pytest.approx(-1.5, abs=0.01), 1)
    assert "2020-06-01 has 16% false positives" in trend["alerts"][-1]["text"]
    _, [forecast] = vfdesk("forecast", table, "--years", "1")
    assert (forecast["last_test"], forecast["unreliable_left_out"]) == ("2019-06-01", 1)


def test_it_counts_once_a_person_takes_it_back(library, table):
    import_files(library, table)
    key = library.patients.with_id("A").key

    def followed():
        [series] = series_of_eye(library, library.chart(key), Eye.RIGHT)
        return series.progression.tests, series.alerts[-1].text

    assert followed() == (5, "The test of 2020-06-01 has 16% false positives, and is left out.")
    library.examinations.set_left_out(library.chart(key).fields[-1].key, False)
    assert followed() == (6, "The test of 2020-06-01 counts, but may be unreliable: false positives 16%.")


@pytest.mark.parametrize("kind", ["forecast", "screening"])
def test_cohorts_leave_it_out_and_count_it(library, table, kind):
    import_files(library, table)
    for cohort in (table_cohort(table, Pairing(kind)), library_cohort(library, Pairing(kind))):
        assert (str(max(each.when.date for each in cohort.examples)), cohort.unreliable_tests) == (
            "2019-06-01",
            1,
        )
