import datetime as dt

import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_test, import_files, noted, on
from tests.followed import file_series
from tests.maculae import gcipl_um, map_file
from tests.pdfs import pdf_pages
from vfdesk.clinic.typed_dates import DATE_HABIT, typed_date, with_iso_dates
from vfdesk.clinic.visits import eye_visit
from vfdesk.errors import RefusalError
from vfdesk.estimates.clinic.photographs import LibraryEstimator
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye
from vfdesk.exams.rnfl_norms import thinness_levels
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.exams.tracks import Stroke
from vfdesk.follow_up.clinic.overview.charts import overview_tracks
from vfdesk.follow_up.clinic.overview.eyes import measured_overview, whole_overview
from vfdesk.follow_up.clinic.overview.letters import colleague_letter, patient_letter
from vfdesk.follow_up.clinic.structure import structure_over_time
from vfdesk.formats.file_names import NameHints, name_hints
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2
from vfdesk.subjects.forecast.clinic.charts import LibraryForecaster


def overview(library, patient):
    chart = library.chart(patient.key)
    measured = measured_overview(library, chart, dt.date(2021, 1, 1))
    return whole_overview(LibraryEstimator(library), LibraryForecaster(library), chart, measured)


def worsening(library):
    patient, _ = file_series(library, 2.0 * np.arange(6))
    library.follow_up.set_history(
        patient.key, Eye.RIGHT, on("2020-06-01"), History(iop_mmhg=24, target_iop_mmhg=16)
    )
    library.follow_up.add_treatment(patient.key, Eye.RIGHT, on("2018-01-01"), noted("SLT"))
    return patient


def test_a_worsening_eye_shows_where_its_trend_leads_beside_the_forecast(library):
    patient = worsening(library)
    file_series(library, np.zeros(6), patient, Eye.LEFT)
    right, left = overview_tracks(overview(library, patient))
    assert [track.name for track in right.tracks] == ["MD", "IOP"]
    strokes = right.tracks[0].strokes(dated=True)
    assert np.array(strokes[Stroke.PROJECTION])[:, -1] == pytest.approx((2023.42, -16), abs=0.05)
    assert Stroke.FORECAST in strokes and set(left.tracks[0].lines) == {Stroke.TREND}
    assert right.treatment_years == pytest.approx([2018], abs=0.01)


def test_the_letters_follow_the_figures(library):
    eyes = overview(library, patient := worsening(library))
    letter, plain = colleague_letter(patient, eyes), patient_letter(patient, eyes)
    assert all(words in letter for words in ("A17", "MD −10.0 dB", "−2.00 dB/year", "above the target of 16"))
    assert all(words in plain for words in ("moderate loss", "getting worse", "higher than we would like"))
    assert "dB" not in plain


def test_the_report_opens_with_the_overview_as_it_stood(library, vfdesk, tmp_path):
    worsening(library)
    for name, options in {
        "all": (),
        "one": ("--one-page",),
        "then": ("--one-page", "--date", "2017-06-01"),
    }.items():
        assert vfdesk("report", "--patient", "A17", "--out", tmp_path / f"{name}.pdf", *options)[0] == 0
    [one], [then], whole = (pdf_pages(tmp_path / f"{name}.pdf") for name in ("one", "then", "all"))
    assert all(
        "MD −10.0 dB" in page and "−2.00 dB/year" in page and "SLT" in page for page in (one, whole[0])
    )
    assert len(whole) > 1 and "MD −4.0 dB" in then and "SLT" not in then


def test_a_10_2_of_the_same_day_does_not_displace_the_24_2(library):
    patient, _ = file_series(library, [1])
    file_exam(library, patient, flat_test(20, GRID_10_2), "2015-06-01")
    assert eye_visit(library.chart(patient.key), Eye.RIGHT, on("2015-06-01")).field.test.grid is GRID_24_2


def test_rnfl_is_followed_by_quadrant_and_allowing_for_age(library):
    patient = library.patients.add(ADA)
    for year in range(5):
        values_um = (80 - 2 * year, 60, 100, 60, 100 - 8 * year)
        file_exam(library, patient, Rnfl(*values_um, RnflOrigin.TABLE), f"{2015 + year}-06-01")
    texts = [line.text for line in structure_over_time(library, library.chart(patient.key), Eye.RIGHT)[1]]
    assert "for age: −1.5 µm/year" in texts[1] and "Inferior RNFL 68 µm, −32 µm since 2015-06-01" in texts[3]


def test_rnfl_is_judged_only_by_its_own_devices_normal_values():
    values_um = (80, 64, 88, 69, 80)
    levels = thinness_levels(Rnfl(*values_um, RnflOrigin.TABLE, "Zeiss CIRRUS 6000"))
    assert levels == {"mean": None, "temporal": None, "superior": 0.05, "nasal": None, "inferior": 0.01}
    assert thinness_levels(Rnfl(*values_um, RnflOrigin.TABLE, "Spectralis")) is None


def test_gcipl_asymmetries_need_no_norms(library, tmp_path):
    patient = library.patients.add(ADA)
    thicknesses = {"OD": gcipl_um, "OS": lambda nasal_mm, superior_mm: gcipl_um(nasal_mm, abs(superior_mm))}
    for eye, um in thicknesses.items():
        import_files(
            library, map_file(tmp_path, f"{eye}.csv", eye=eye, um=um), patient_id="A17", when=on("2024-01-15")
        )
    lines = structure_over_time(library, library.chart(patient.key), Eye.RIGHT)[1]
    figures = dict(
        line.text.removesuffix(" µm").replace("−", "-").split(": ") for line in lines if ": " in line.text
    )
    # A quarter of the right macula is 40 µm thinner, and it lies below.
    assert float(figures["GCIPL, superior less inferior retina"]) == pytest.approx(20, abs=5)
    assert float(figures["GCIPL, this eye less the other"]) == pytest.approx(-10, abs=3)


DAY = dt.date(2026, 12, 30)
NAMES = {
    "H1001_OD_2026-12-30": NameHints("H1001", Eye.RIGHT, DAY),
    "007-22 left 30.12.2026 (2)": NameHints("007-22", Eye.LEFT, DAY),
    "h1001_20261230_os": NameHints("h1001", Eye.LEFT, DAY),
    "20261230_OD": NameHints("20261230", Eye.RIGHT),
    "H1001_OD_03-04-2026": NameHints("H1001", Eye.RIGHT),
    "H1001_OD_OS_2026-12-30": NameHints(date=DAY),
    "IMG_0042_R": NameHints(eye=Eye.RIGHT),
    "Rosa_Odell": NameHints(),
}


@pytest.mark.parametrize("name", NAMES)
def test_a_file_name_proposes_only_what_it_plainly_says(name):
    assert name_hints(name) == NAMES[name]


@pytest.mark.parametrize(("day_first", "meant"), [(True, "1960-04-03"), (False, "1960-03-04")])
def test_a_date_is_typed_as_the_locale_writes_it(monkeypatch, day_first, meant):
    monkeypatch.setattr(DATE_HABIT, "day_first", day_first)
    assert str(typed_date("3/4/1960")) == meant and with_iso_dates("ada 03/04/60") == f"ada {meant}"
    assert typed_date("Today") == dt.date.today() and str(typed_date("25/12/1960")) == "1960-12-25"
    monkeypatch.setattr(DATE_HABIT, "day_first", None)
    with pytest.raises(RefusalError, match="swapped"):
        typed_date("3/4/1960")
