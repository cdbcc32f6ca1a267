import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from tests.charts import ADA, file_exam, flat_estimate, flat_test, import_files, on
from tests.field_tables import write_rows
from tests.full_library import row_of
from tests.rounds import case_fields, design
from tests.scans import ring, vol_file
from tests.servers import on_both
from vfdesk.clinic.typed import add_typed_field
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity
from vfdesk.exams.scan import Rnfl, RnflOrigin
from vfdesk.exams.screening import ScreeningTest
from vfdesk.formats.checksums import file_checksum
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.grading.keys import read_record
from vfdesk.library.records import NewExamination, Source
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2, GRID_G
from vfdesk.safekeeping.clinic.checking import check_library
from vfdesk.safekeeping.clinic.moving import carry_out, plan_move
from vfdesk.subjects.screening.clinic.entry import add_synthesised

BEN = Identity("B2", "Okafor", "Ben", dt.date(1980, 1, 15))
BOX = DiscBox(0.7, 0.5, 0.3)
RNFL = Rnfl(90, 70, 110, 70, 110, RnflOrigin.PRINTOUT)
WITH_AGE = ("image", "age")


@pytest.fixture
def ada(library):
    return library.patients.add(ADA)


@pytest.fixture
def ben(library):
    return library.patients.add(BEN)


def planned(library, source, key, target, eye=Eye.RIGHT, **options):
    chart = library.chart(source.key)
    [exam] = [exam for exam in chart.examinations if exam.key == key]
    return plan_move(library, chart, exam, target.identity.patient_id, eye, **options)


def move(library, *arguments, **options):
    return carry_out(library, planned(library, *arguments, **options))


def as_seen(stored):
    xy = stored.test.grid.xy_deg * (stored.eye.x_sign, 1)
    return dict(
        zip(map(tuple, xy), zip(stored.test.field.db, stored.test.field.not_seen, strict=True), strict=True)
    )


@on_both
def test_only_estimates_of_the_image_alone_follow_to_another_patient(library, ada, ben):
    key = file_exam(library, ada)
    library.examinations.set_corrected_box(key, BOX)
    library.examinations.set_outlines(key, {"disc": [[0.1, 0.2]]})
    library.estimates.keep(key, flat_estimate(20, "alone"), BOX, History(63))
    library.estimates.keep(key, flat_estimate(21, "aged", inputs_used=WITH_AGE), BOX, History(63))
    library.estimates.keep(key, flat_estimate(22, "fused"), BOX, History(), rnfl=RNFL)
    library.estimates.keep(key, flat_estimate(23, "noted", notes=("Age 63 was not used.",)), BOX, History())

    assert "followed: 1; withdrawn: 3" in move(library, ada, key, ben)
    assert [kept.estimate.model.checksum for kept in library.estimates.of(key)] == ["alone"]
    [photograph] = library.chart(ben.key).photographs
    assert (photograph.corrected_box, photograph.outlines) == (BOX, {"disc": [[0.1, 0.2]]})
    assert library.chart(ada.key).examinations == ()
    for patient in (ada, ben):
        assert library.audit.entries(patient.key)[0].detail == "photo, 2024-01-15: from A17, OD to B2, OD"
    assert [entry.action for entry in library.audit.entries(ada.key)].count("withdrew estimate") == 3


def test_no_estimate_of_the_wrong_eye_stays_or_arrives_late(library, ada):
    key = file_exam(library, ada)
    library.estimates.keep(key, flat_estimate(), BOX, History(), filed=(ada.key, Eye.RIGHT))
    assert "withdrawn: 1" in move(library, ada, key, ada, Eye.LEFT)
    library.estimates.keep(key, flat_estimate(), BOX, History(), filed=(ada.key, Eye.RIGHT))
    assert library.estimates.of(key) == []


def test_estimates_that_borrowed_its_rnfl_or_its_age_are_withdrawn(library, ben):
    patient = library.patients.add(Identity("no birth date"))
    photo, rnfl = file_exam(library, patient), file_exam(library, patient, RNFL)
    field = file_exam(library, patient, flat_test(age_years=70.0))
    library.estimates.keep(photo, flat_estimate(20, "alone"), BOX, History())
    library.estimates.keep(photo, flat_estimate(21, "fused"), BOX, History(), rnfl=RNFL)
    library.estimates.keep(photo, flat_estimate(22, "aged", inputs_used=WITH_AGE), BOX, History(70.0))
    for key, left in ((rnfl, ["aged", "alone"]), (field, ["alone"])):
        move(library, patient, key, ben)
        assert [kept.estimate.model.checksum for kept in library.estimates.of(photo)] == left


@pytest.mark.parametrize("grid", [GRID_10_2, GRID_30_2])
def test_a_field_of_the_other_eye_keeps_each_point_where_it_was_printed(library, ada, grid):
    values = np.arange(len(grid)) / 3 - 1
    key = file_exam(
        library, ada, flat_test(values, grid, device_figures=DeviceFigures(-3.0), normal_db=values)
    )
    [before] = library.chart(ada.key).fields
    move(library, ada, key, ada, Eye.LEFT)
    [after] = library.chart(ada.key).fields
    assert after.eye is Eye.LEFT and as_seen(after) == as_seen(before)
    assert after.test.device_figures is None and after.test.normal_db is None
    with pytest.raises(RefusalError, match="these very values"):
        add_typed_field(library, library.chart(ada.key), Eye.LEFT, after.when, after.test)


@pytest.mark.parametrize(
    "content",
    [
        flat_test(grid=GRID_24_2),
        flat_test(grid=GRID_G),
        replace(flat_test(grid=GRID_30_2), field=None),
        ScreeningTest(np.ones(28, bool)),
    ],
)
def test_a_test_whose_points_cannot_stay_is_refused(library, ada, content):
    with pytest.raises(RefusalError, match=r"differs between the eyes|only indices"):
        move(library, ada, file_exam(library, ada, content), ada, Eye.LEFT, only_label=True)


def test_a_tables_row_changes_its_eye_only_when_that_is_confirmed(library, ada, tmp_path):
    table = write_rows(tmp_path / "fields.csv", [row_of(ADA, "2024-01-15")])
    import_files(library, table)
    [before] = library.chart(ada.key).fields
    with pytest.raises(RefusalError, match="right-eye form"):
        move(library, ada, before.key, ada, Eye.LEFT)
    move(library, ada, before.key, ada, Eye.LEFT, only_label=True)
    [after] = library.chart(ada.key).fields
    assert after.eye is Eye.LEFT and (after.test.field.db == before.test.field.db).all()
    assert "the one filed under patient A17, OS" in import_files(library, table)[0].message


def file_from(library, patient, path, place):
    source = Source(path.name, place, library.originals.keep(path, file_checksum(path)))
    test = flat_test(grid=GRID_10_2)
    test = replace(test, field=replace(test.field, db=np.arange(68) / 2))
    library.examinations.add([NewExamination(patient.key, Eye.RIGHT, on("2024-01-15"), test, "one", source)])
    return library.chart(patient.key).fields[0]


def test_a_tables_test_is_not_mirrored_however_its_place_is_worded(library, ada, tmp_path):
    table = write_rows(tmp_path / "fields.csv", [row_of(ADA, "2024-01-15")])
    before = file_from(library, ada, table, "Zeile 2")
    with pytest.raises(RefusalError, match="came from a table"):
        move(library, ada, before.key, ada, Eye.LEFT)
    move(library, ada, before.key, ada, Eye.LEFT, only_label=True)
    assert (library.chart(ada.key).fields[0].test.field.db == before.test.field.db).all()


def test_a_perimeters_test_stays_as_printed_however_its_place_is_worded(library, ada, tmp_path):
    (export := tmp_path / "export.xml").write_text('<?xml version="1.0"?><HFA_EXPORT/>')
    before = file_from(library, ada, export, "row 1")
    move(library, ada, before.key, ada, Eye.LEFT)
    [after] = library.chart(ada.key).fields
    assert after.eye is Eye.LEFT and as_seen(after) == as_seen(before)


def test_a_scan_keeps_the_eye_that_its_device_recorded(library, ada, ben, tmp_path):
    import_files(library, vol_file(tmp_path / "ring.vol", ring()))
    key = library.chart(ada.key).scans[0].key
    with pytest.raises(RefusalError, match="recorded this scan as OD"):
        move(library, ada, key, ada, Eye.LEFT)
    move(library, ada, key, ben)
    assert library.chart(ben.key).rnfl[0].key == key


@pytest.mark.parametrize(("stated_years", "analysis_stays"), [(63.8, False), (44.0, True)])
def test_the_devices_analysis_stays_only_if_it_was_for_the_right_age(
    library, ada, ben, stated_years, analysis_stays
):
    test = flat_test(grid=GRID_24_2, age_years=stated_years, device_figures=DeviceFigures(-3.0))
    move(library, ada, file_exam(library, ada, test), ben)
    [moved] = library.chart(ben.key).fields
    assert (moved.test.age_years, bool(moved.test.device_figures)) == (44.0, analysis_stays)


def test_what_hung_on_a_field_lets_go_of_it(library, ada, ben):
    key = file_exam(library, ada, flat_test(grid=GRID_24_2))
    chart = library.chart(ada.key)
    library.follow_up.set_baseline(ada.key, chart.fields[0].series, key)
    add_synthesised(library, chart, chart.fields[0])
    with pytest.raises(RefusalError, match="synthesised"):
        move(library, ada, library.chart(ada.key).screenings[0].key, ben)
    visits = (on("2024-02-01"), on("2021-01-01"))
    cases = case_fields(2, [ada.key] * 2)
    cases = [replace(c, case=replace(c.case, when=when)) for c, when in zip(cases, visits, strict=True)]
    started = library.rounds.start(design(cases, repeat_share=0))
    shown = library.grading.assignment(started.seats[0].key).pictures

    move(library, ada, key, ben)
    assert library.chart(ada.key).examinations == () and library.chart(ben.key).baselines == {}
    assert library.grading.assignment(started.seats[0].key).pictures == shown
    with library.database.reading() as connection:
        owners = {
            item.case.when: item.case.patient_key for item in read_record(connection, started.key).items
        }
    assert owners == {visits[0]: None, visits[1]: ada.key}
    assert check_library(library).problems == []


def test_wrong_destinations_are_refused(library, ada, ben):
    for patient in (ada, ben):
        add_typed_field(library, library.chart(patient.key), Eye.RIGHT, on("2024-01-15"), flat_test())
    key = library.chart(ada.key).fields[0].key
    unborn = library.patients.add(Identity("C3", birth_date=dt.date(2025, 1, 1)))
    simulated = library.patients.add(Identity("S1"), simulated=True)
    for target, cause in (
        (ben, "already holds"),
        (ada, "already"),
        (unborn, "birth"),
        (simulated, "simulated"),
    ):
        with pytest.raises(RefusalError, match=cause):
            move(library, ada, key, target)
    assert library.chart(ada.key).fields[0].key == key


def test_a_move_that_another_has_overtaken_is_refused(library, ada, ben):
    key = file_exam(library, ada, flat_test(grid=GRID_10_2))
    stale = planned(library, ada, key, ada, Eye.LEFT)
    move(library, ada, key, ben)
    with pytest.raises(RefusalError, match="Someone else"):
        carry_out(library, stale)
