from dataclasses import replace

import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_test, grape_patient
from tests.field_tables import normal_g
from tests.followed import file_series
from vfdesk.clinic.norms import keep_norms
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.identity import Eye
from vfdesk.follow_up.clinic.worklist.standings import Order, all_standings, most_urgent_first
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.perimetry.norms import shipped_norms


def add(library, name):
    return library.patients.add(replace(ADA, patient_id=name, family_name=name))


@pytest.fixture
def keys(library):
    """Of the tests of the fastest eye."""
    add(library, "A empty")
    file_series(library, [0, 4], add(library, "B short"))
    file_series(library, 0.2 * np.arange(5), add(library, "C slow"))
    fast, _ = file_series(library, [0] * 5, add(library, "D fast"))
    octopus = add(library, "E octopus")
    for year in range(5):
        file_exam(
            library, octopus, flat_test(normal_g() - year, normal_db=normal_g()), f"{2015 + year}-06-01"
        )
    return file_series(library, 2.0 * np.arange(5), fast, Eye.LEFT)[1]


def worklist(library, order, progress=lambda *_: None):
    standings = all_standings(library, LibraryEstimator(library), order, progress)
    ranked = sorted(library.patients.search(), key=lambda patient: most_urgent_first(standings[patient.key]))
    return {patient.identity.patient_id[0]: standings[patient.key] for patient in ranked}


def test_the_fastest_eye_comes_first_whatever_its_maker_s_sign(library, keys):
    found = worklist(library, Order.RATE)
    assert list(found) == list("DECAB")
    assert (found["D"].figure, found["E"].figure) == ("OS −2.00 dB/year", "OD +1.00 dB/year")
    assert found["D"].reason == "Humphrey 24-2 MD, 2015-06-01 to 2019-06-01"
    assert found["E"].reason.startswith("Octopus G mean defect")
    assert (found["A"].reason, "needs 5" in found["B"].reason) == ("No measured field", True)


def test_a_falling_eye_is_forecast_to_lose_more_than_a_steady_one(library, keys):
    found = worklist(library, Order.FORECAST)
    assert found["D"].concern_db > found["C"].concern_db
    assert (found["D"].figure[:4], list(found)[-1]) == ("OS −", "A")


def test_only_what_changed_or_was_cancelled_is_worked_out_again(library, keys):
    def due(stop_at=None):
        steps = []

        def progress(done, _total):
            if done == stop_at:
                raise KeyboardInterrupt
            steps.append(done)

        worklist(library, Order.RATE, progress)
        return len(steps)

    with pytest.raises(KeyboardInterrupt):
        due(stop_at=2)
    assert (due(), due()) == (3, 0)
    library.examinations.set_left_out(keys[0], True)
    assert due() == 1
    assert worklist(library, Order.RATE)["D"].figure.startswith("OD")
    library.documents.put("some setting", {})
    assert due() == 0
    keep_norms(library, shipped_norms(GRID_24_2, GRID_24_2.usual_scale))
    assert due() == 5


def test_disagreement_is_the_verdict_on_the_last_field_of_any_kind(library, public_data):
    patient = grape_patient(library, public_data, [Eye.LEFT])
    file_exam(library, patient, flat_test(20), "2023-01-01", Eye.LEFT)
    assert worklist(library, Order.DISAGREEMENT)["A"].concern_db < 1
    file_exam(library, patient, flat_test(1, GRID_24_2), "2024-02-01", Eye.LEFT)
    found = worklist(library, Order.DISAGREEMENT)["A"]
    assert found.concern_db > 1
    assert "worse than the structure explains. Test of 2024-02-01" in found.reason
