import datetime as dt
from collections import Counter

import numpy as np
import pytest
from pydicom import dcmread, uid

from tests.formats.samples import dicom, eyesuite_row, humphrey_xml, item, saved, saved_dicom, tag_dump
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import Reliability
from vfdesk.exams.identity import Eye
from vfdesk.formats.detect import read_file
from vfdesk.formats.table_extracts import owned_rows
from vfdesk.library.stored_form import field_test_from, field_test_json
from vfdesk.perimetry.grids import GRID_24_2, GRID_G, GRIDS_24_2C, Scale
from vfdesk.reports.dicom_perimetry import write_dicom_perimetry
from vfdesk.reports.field_table import write_field_table

NASAL_EDGE = 18  # (-27, 3) in right-eye form


def test_a_real_eyesuite_export(public_data):
    right, left, lvp, macula = read_file(public_data / "formats/octopus-eyesuite/eyesuite_4_tests.csv")
    for reading, eye, ms_db, defect_db in ((right, Eye.RIGHT, 25.75, 2.69), (left, Eye.LEFT, 27.37, 1.07)):
        test = reading.content
        assert (reading.eye, reading.when.date, test.strategy) == (eye, dt.date(2020, 1, 2), "Dynamic")
        assert test.field.mean_sensitivity_db == pytest.approx(ms_db, abs=0.005)
        assert np.mean(test.normal_db - test.field.db) == pytest.approx(defect_db, abs=0.005)
    np.testing.assert_array_equal(right.content.normal_db, left.content.normal_db)
    assert left.content.reliability == Reliability(0, 1 / 8)
    assert "'LVP'" in lvp.message
    assert "'M'" in macula.message


def test_eyesuite_mirrors_a_left_eye_and_averages_two_phases(tmp_path):
    one, two = read_file(
        saved(tmp_path, f"{eyesuite_row()}\n{eyesuite_row(second_phase=100)}", encoding="latin-1")
    )
    expected_db = 20 - GRID_G.xy_deg[:, 0] / 10
    np.testing.assert_allclose(one.content.field.db, expected_db)
    np.testing.assert_allclose(two.content.field.db, (expected_db + 10) / 2)
    assert (one.identity.family_name, one.content.reliability) == ("Müller", Reliability(0.25))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (eyesuite_row({18: "3"}), "binocular"),
        (eyesuite_row({18: "0"}), "other eye"),
        (eyesuite_row({20: "4"}), "size '4'"),
        (eyesuite_row({22: "318"}), "another scale"),
        (eyesuite_row({23: "2"}), "screening"),
        (eyesuite_row({24: "1"}), "blue-on-yellow"),
        (eyesuite_row({30: "58"}), "lacks 1 of its 59"),
        (eyesuite_row(second_phase=990), "99 dB"),
        (eyesuite_row()[:400].rstrip(";-"), "stops before"),
    ],
    ids=lambda text: text[:14],
)
def test_other_eyesuite_tests_are_rejected_by_name(tmp_path, row, cause):
    bad, good = read_file(saved(tmp_path, f"{row}\n{eyesuite_row()}"))
    assert (bad.place, good.place) == ("row 1", "row 2")
    assert cause in bad.message


def test_an_accent_stored_apart_from_its_letter_is_the_same_name(tmp_path):
    [reading] = read_file(saved(tmp_path, eyesuite_row({2: "Mu\u0308ller"})))
    assert reading.identity.family_name == "Müller"


def test_an_impossible_index_is_rejected(tmp_path):
    [found] = read_file(saved(tmp_path, humphrey_xml().replace("-1.25", "-125")))
    assert "mean deviation of -125 is not possible" in found.message


def test_real_zeiss_summaries(public_data):
    def summary(name):
        return read_file(public_data / f"formats/zeiss-czm-xml/summary_{name}.xml")[0]

    reading = summary("right")
    figures = reading.content.device_figures
    assert (reading.eye, reading.when.date, reading.content.field) == (Eye.RIGHT, dt.date(2011, 3, 3), None)
    assert (figures.mean_deviation_db, figures.psd_db, figures.hemifield) == (-0.52, 2.03, "Borderline")
    assert reading.content.reliability == Reliability(0.2, 0.07, 2 / 15)
    assert (summary("left").eye, summary("no_laterality").eye) == (Eye.LEFT, None)
    assert summary("no_birth_date").content.age_years is None


def test_a_humphrey_threshold_export(tmp_path):
    [reading] = read_file(saved(tmp_path, humphrey_xml()))
    test = reading.content
    assert (reading.eye, reading.identity.name, test.strategy) == (Eye.LEFT, "Dü, Anne", "SITA-Standard")
    assert np.flatnonzero(test.field.not_seen).tolist() == [NASAL_EDGE]
    assert test.field.db[NASAL_EDGE:27].tolist() == [0, 22, 30, 30, 30, 30, 30, 0, 30]
    assert (test.duration_s, test.reliability) == (310, Reliability(0.04, None, 0.25))
    assert (test.device_figures.vfi_percent, test.device_figures.total_deviation_db[NASAL_EDGE]) == (97, -28)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"site": 1}, "other eye"),
        ({"site": ""}, "which eye"),
        ({"name": "SSW-24-2 Thr"}, "blue-on-yellow"),
        ({"name": "24-2 Thr", "status": 0}, "size III"),
    ],
)
def test_other_humphrey_tests_are_rejected(tmp_path, options, cause):
    assert cause in read_file(saved(tmp_path, humphrey_xml(**options)))[0].message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (humphrey_xml()[:900], "truncated"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
        ("<html></html>", "no Humphrey"),
    ],
    ids=["cut", "entities", "other"],
)
def test_xml_that_cannot_be_read(tmp_path, text, cause):
    with pytest.raises(RefusalError, match=cause):
        read_file(saved(tmp_path, text))


def code(value, meaning="", **more):
    return item(CodeValue=value, CodeMeaning=meaning, **more)


def perimetry(grid=GRID_24_2, deviation_sign=1, **tags):
    """A left eye whose normal is 30 dB, with 1 dB less for each degree to the patient's right."""
    points = [
        item(
            VisualFieldTestPointXCoordinate=-x,
            VisualFieldTestPointYCoordinate=y,
            StimulusResults="NOT SEEN" if (x, y) == (-27, 3) else "SEEN",
            SensitivityValue=30 + min(x, 0),
            VisualFieldTestPointNormalsSequence=[
                item(AgeCorrectedSensitivityDeviationValue=deviation_sign * min(x, 0))
            ],
        )
        for x, y in grid.xy_deg.tolist()[::-1]
    ]
    results = item(GlobalDeviationFromNormal=-5.3 * deviation_sign, LocalizedDeviationFromNormal=7.1)
    usual = {"Manufacturer": "Carl Zeiss Meditec", "MeasurementLaterality": "L", "StudyDate": "20200304"}
    usual |= {"VisualFieldTestPointSequence": points, "ResultsNormalsSequence": [results]}
    return dicom(uid.OphthalmicVisualFieldStaticPerimetryMeasurementsStorage, **usual | tags)


def test_dicom_from_a_humphrey(tmp_path):
    observations = [
        item(ConceptNameCodeSequence=[code("111852")], NumericValue="88"),
        item(
            ConceptNameCodeSequence=[code("111855")],
            ConceptCodeSequence=[code("111847", "Outside Normal Limits")],
        ),
    ]
    trials = item(FalsePositivesEstimate=3.0, FalseNegativesQuantity=1, NegativeCatchTrialsQuantity=10)
    dataset = perimetry(
        PerformedProtocolCodeSequence=[code("111800"), code("111817")],
        VisualFieldGlobalResultsIndexSequence=[item(DataObservationSequence=[o]) for o in observations],
        VisualFieldCatchTrialSequence=[trials],
    )
    test = read_file(saved_dicom(tmp_path, dataset))[0].content
    figures = test.device_figures
    assert test.field.db[NASAL_EDGE:23].tolist() == [0, 9, 15, 21, 27]
    assert np.flatnonzero(test.field.not_seen).tolist() == [NASAL_EDGE]
    assert (test.scale, test.strategy, test.reliability) == (
        Scale.HUMPHREY,
        "SITA-Fast",
        Reliability(0.03, 0.1),
    )
    assert (figures.mean_deviation_db, figures.vfi_percent, figures.hemifield) == (
        -5.3,
        88,
        "Outside normal limits",
    )
    assert figures.total_deviation_db[NASAL_EDGE] == -27


@pytest.mark.parametrize("sign", [1, -1])
def test_dicom_from_an_octopus_with_either_sign(tmp_path, sign):
    test = read_file(saved_dicom(tmp_path, perimetry(GRID_G, sign, Manufacturer="Haag-Streit")))[0].content
    assert (test.grid, test.scale, test.device_figures.mean_deviation_db) == (GRID_G, Scale.OCTOPUS, -5.3)
    assert set(test.normal_db) == {30}


@pytest.mark.parametrize(("maker", "brightest"), [("Haag-Streit", 4000.0), ("Other", 1273.0)])
def test_the_brightest_stimulus_gives_the_scale_in_either_unit(tmp_path, maker, brightest):
    dataset = perimetry(Manufacturer=maker, MaximumStimulusLuminance=brightest)
    assert read_file(saved_dicom(tmp_path, dataset))[0].content.scale is Scale.OCTOPUS


@pytest.mark.parametrize(
    ("flag", "retest_db", "mean_db"), [("", 0.0, 30), ("YES", 0.0, 15), ("", 20.0, 25), ("NO", 0.0, 15)]
)
def test_a_retest_counts_unless_it_is_a_bare_zero(tmp_path, flag, retest_db, mean_db):
    dataset = perimetry()
    dataset.VisualFieldTestPointSequence[0].update(
        {"RetestStimulusSeen": flag, "RetestSensitivityValue": retest_db}
    )
    assert read_file(saved_dicom(tmp_path, dataset))[0].content.field.db[-1] == mean_db


SCREENING = item(ContentItemModifierSequence=[item(ConceptCodeSequence=[code("360156006")])])


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"MeasurementLaterality": "B"}, "binocular"),
        ({"MeasurementLaterality": "R"}, "other eye"),
        ({"Laterality": "R"}, "which eye"),
        ({"StimulusColorCodeSequence": [code("405738005", "Blue")]}, "blue light"),
        ({"StimulusArea": 0.58}, "not size III"),
        (
            {"PerformedProtocolCodeSequence": [code("111800", ProtocolContextSequence=[SCREENING])]},
            "screening",
        ),
        ({"Manufacturer": "Other", "MaximumStimulusLuminance": 318.0}, "no decibel scale"),
        ({"Manufacturer": "Haag-Streit", "MaximumStimulusLuminance": 3183.0}, "Octopus at 4,000 asb"),
        ({"VisualFieldTestPointSequence": []}, "no points"),
    ],
)
def test_other_dicom_tests_are_refused(tmp_path, tags, cause):
    with pytest.raises(RefusalError, match=cause):
        read_file(saved_dicom(tmp_path, perimetry(**tags)))


def test_a_writer_that_says_no_of_every_point_has_retested_none(tmp_path):
    dataset = perimetry()
    for point in dataset.VisualFieldTestPointSequence:
        point.RetestStimulusSeen = "NO"
    assert read_file(saved_dicom(tmp_path, dataset))[0].content.field.db[-1] == 30


def test_real_forum_tests_give_the_perimeter_s_levels(public_data):
    figures = read_file(public_data / "formats/zeiss-forum/f3_10-2.dcm")[0].content.device_figures
    assert Counter(figures.total_deviation_levels.tolist()) == {100: 49, 5: 7, 2: 9, 1: 3}
    figures = read_file(public_data / "formats/zeiss-forum/f1_24-2.dcm")[0].content.device_figures
    assert (figures.mean_deviation_level, figures.psd_level) == (100, 10)


def test_forum_s_xml_gives_what_its_dicom_gives(public_data, tmp_path):
    path = public_data / "formats/zeiss-forum/f6_30-2.dcm"
    [from_xml], [from_dicom] = read_file(saved(tmp_path, tag_dump(dcmread(path)))), read_file(path)
    assert (from_xml.identity, from_xml.eye, from_xml.when) == (
        from_dicom.identity,
        Eye.RIGHT,
        from_dicom.when,
    )
    assert field_test_json(from_xml.content) == field_test_json(from_dicom.content)


@pytest.mark.parametrize("grid", GRIDS_24_2C)
def test_a_24_2c_keeps_its_ten_points_where_the_file_has_them(tmp_path, grid):
    [reading] = read_file(saved_dicom(tmp_path, perimetry(grid)))
    write_field_table(tmp_path / "out.csv", [reading])
    write_dicom_perimetry(tmp_path / "out.dcm", reading)
    copies = [read_file(tmp_path / name)[0].content for name in ("out.csv", "out.dcm")]
    for test in (reading.content, field_test_from(field_test_json(reading.content)), *copies):
        assert test.grid is grid
        assert (test.field.db == np.where(test.field.not_seen, 0, 30 + grid.xy_deg[:, 0].clip(max=0))).all()


def test_g_s_outer_points_are_left_out(tmp_path):
    dataset = perimetry(GRID_G, Manufacturer="Haag-Streit")
    dataset.VisualFieldTestPointSequence.append(
        item(VisualFieldTestPointXCoordinate=-56, VisualFieldTestPointYCoordinate=12, StimulusResults="SEEN")
    )
    assert read_file(saved_dicom(tmp_path, dataset))[0].content.grid is GRID_G


def test_size_v_is_kept_through_storage_and_exports(tmp_path):
    [reading] = read_file(saved_dicom(tmp_path, perimetry(StimulusArea=2.32)))
    write_field_table(tmp_path / "out.csv", [reading])
    write_dicom_perimetry(tmp_path / "out.dcm", reading, deidentified=True)
    copies = [read_file(tmp_path / name)[0].content for name in ("out.csv", "out.dcm")]
    tests = (reading.content, field_test_from(field_test_json(reading.content)), *copies)
    assert {test.field.grid.name for test in tests} == {"24-2 size V"}
    assert read_file(saved(tmp_path, eyesuite_row({20: "5"})))[0].content.grid.name == "G size V"


def test_a_test_without_a_strategy_s_letters_is_full_threshold(tmp_path):
    assert read_file(saved(tmp_path, humphrey_xml(name="24-2 Thr")))[0].content.strategy == "Full Threshold"


@pytest.mark.parametrize(
    "note", ['"tired', '"lid" taped', "tired; lid taped", "a;1;2;3;4;5", '"saved; quoted"']
)
def test_eyesuite_with_a_header_and_any_note(tmp_path, note):
    header = ";".join(f"Column {number}" for number in range(60))
    text = "\n".join([header, eyesuite_row({37: note}), eyesuite_row({37: 'said 5"'})])
    found = read_file(path := saved(tmp_path, text))
    assert [each.place for each in found] == ["row 2", "row 3"]
    found += read_file(saved(tmp_path, owned_rows(path).extract(["row 2"]).decode(), "extract.csv"))
    for each in found:
        np.testing.assert_allclose(each.content.field.db, 20 - GRID_G.xy_deg[:, 0] / 10)
