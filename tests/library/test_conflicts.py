from dataclasses import replace
from itertools import count

import pytest

from tests.charts import ADA, file_exam, flat_estimate, flat_test, noted, on
from tests.field_tables import normal_24_2, table_row, write_healthy_g, write_rows
from tests.full_library import all_rows
from tests.rounds import case_fields, design
from vfdesk.clinic.adopting import adopt, unadopt
from vfdesk.clinic.importing.candidates import ImportAnswer, Status
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.scanning import scan
from vfdesk.clinic.letterhead import Letterhead, store_letterhead, stored_letterhead
from vfdesk.clinic.norms import adopt_norms, norms_descriptions, norms_in_use
from vfdesk.errors import RefusalError
from vfdesk.exams.grading import masked
from vfdesk.exams.grading.scales import VORONOI, ScaleKind
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity
from vfdesk.grading.clinic.scales import keep_scale
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.conflicts import ConflictError
from vfdesk.library.documents import ShownSetting
from vfdesk.library.library import Library
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.serving import RELEASED
from vfdesk.safekeeping.clinic.erasing import erase
from vfdesk.safekeeping.clinic.moving import carry_out, plan_move

BOXES = [DiscBox(0.5, 0.5, side) for side in (0.2, 0.3, 0.4)]


@pytest.fixture
def other(library):
    """The same library, at another workstation."""
    with Library() as opened:
        yield opened


def test_an_edit_of_a_patient_does_not_undo_anothers(library, other):
    key = library.patients.add(ADA).key
    other.patients.edit(key, replace(ADA, given_name="Adelheid"), was=ADA)
    with pytest.raises(ConflictError, match=r"theirs: A17; Müller, Adelheid.*yours: A17; Miller, Ada"):
        library.patients.edit(key, replace(ADA, family_name="Miller"), was=ADA)
    assert [p.identity.given_name for p in library.patients.search("adel")] == ["Adelheid"]


def test_two_people_fill_in_one_history_and_only_the_same_item_conflicts(library, other):
    visit = (library.patients.add(ADA).key, Eye.RIGHT, on("2024-01-15"))
    other.follow_up.set_history(*visit, History(iop_mmhg=18), was=History())
    library.follow_up.set_history(*visit, History(cct_um=520), was=History())
    with pytest.raises(ConflictError, match="theirs 18, yours 24"):
        library.follow_up.set_history(*visit, History(iop_mmhg=24, cct_um=520), was=History(cct_um=520))
    assert other.follow_up.histories(visit[0]) == {visit[1:]: History(iop_mmhg=18, cct_um=520)}
    other.follow_up.set_history(*visit, History(), was=History(iop_mmhg=18))
    assert other.follow_up.histories(visit[0]) == {visit[1:]: History(cct_um=520)}


def test_a_box_or_outline_conflicts_with_anothers_but_not_with_ones_own(library, other):
    patient = library.patients.add(ADA)
    key = file_exam(library, patient)
    for box in BOXES[:2]:  # dragged twice before the window has reloaded
        library.examinations.set_corrected_box(key, box, was=None)
    with pytest.raises(ConflictError, match=f"disc box had just been changed by {library.user.name}"):
        other.examinations.set_corrected_box(key, BOXES[2], was=None)
    other.examinations.set_outlines(key, {"disc": [1]}, was=None)
    with pytest.raises(ConflictError, match="outlines"):
        library.examinations.set_outlines(key, {"disc": [2]}, was=None)
    with pytest.raises(ConflictError, match="fovea"):
        library.examinations.set_landmarks(key, {"fovea_mm": [1, 1]}, was=None)
    [photograph] = other.chart(patient.key).photographs
    assert (photograph.corrected_box, photograph.outlines) == (BOXES[1], {"disc": [1]})


def test_a_baseline_conflicts_unless_its_test_was_removed(library, other):
    patient = library.patients.add(ADA)
    first, second = (file_exam(library, patient, flat_test(), when) for when in ("2023-01-01", "2024-01-01"))
    series = library.chart(patient.key).fields[0].series
    other.follow_up.set_baseline(patient.key, series, first, was=None)
    with pytest.raises(ConflictError, match="baseline"):
        library.follow_up.set_baseline(patient.key, series, second, was=None)
    other.examinations.remove(first)
    library.follow_up.set_baseline(patient.key, series, second, was=None)
    assert other.chart(patient.key).baselines == {series: second}


def test_a_setting_is_replaced_only_by_someone_who_was_shown_the_change(library, other):
    shown = ShownSetting(stored_letterhead(library))
    store_letterhead(other, Letterhead("Theirs"))
    assert stored_letterhead(library).text == "Theirs"  # a read in the background, which nobody sees
    with pytest.raises(ConflictError, match=f"letterhead had just been changed by {other.user.name}.*Theirs"):
        store_letterhead(library, Letterhead("Mine"), shown)
    assert stored_letterhead(other).text == "Theirs"
    for text in ("Mine", "Mine again"):
        store_letterhead(library, Letterhead(text), shown)
        assert stored_letterhead(other).text == text


def test_norms_scales_and_models_conflict_too(library, other, tmp_path):
    healthy, kind = write_healthy_g(tmp_path / "healthy.csv"), ScaleKind.VORONOI
    listed = ShownSetting(norms_descriptions(norms_in_use(library)))
    adopt_norms(other, healthy, "Theirs")
    keep_scale(other, kind, replace(VORONOI, origin="Theirs"))
    adopt(other, find_bundle("rnfl"))
    before = other.audit.entries()
    for change in (
        lambda: adopt_norms(library, healthy, "Mine", listed),
        lambda: keep_scale(library, kind, None, ShownSetting(VORONOI)),
        lambda: adopt(library, find_bundle("finder"), ShownSetting(RELEASED)),
        lambda: unadopt(library, None, ShownSetting(RELEASED)),
    ):
        with pytest.raises(ConflictError, match=f"changed by {other.user.name}"):
            change()
    assert other.audit.entries() == before


def test_a_window_that_still_shows_an_erased_patient_writes_to_nobody(library, other):
    def with_records(identity):
        patient = other.patients.add(identity)
        file_exam(other, patient, flat_test())
        other.follow_up.add_treatment(patient.key, *visit, noted("Drops"))
        return other.chart(patient.key)

    visit = (Eye.RIGHT, on("2024-01-15"))
    shown = with_records(ADA)
    key, [field] = shown.patient.key, shown.fields
    signature = library.signed_reports.next_signature(key, "Dr B", None, "")
    erase(other, shown.patient)
    with_records(Identity("next"))
    before = all_rows(other)
    library.follow_up.remove_treatment(shown.treatments[0].key)
    for change in (
        lambda: library.patients.edit(key, ADA),
        lambda: library.patients.remove(key),
        lambda: file_exam(library, shown.patient),
        lambda: library.examinations.remove(field.key),
        lambda: library.estimates.keep(field.key, flat_estimate(), None, History()),
        lambda: library.follow_up.set_history(key, *visit, History(iop_mmhg=30)),
        lambda: library.follow_up.set_baseline(key, field.series, field.key),
        lambda: library.signed_reports.keep(key, signature, b"%PDF", {}),
        lambda: library.pseudonyms.of(key, None),
        lambda: library.audit.record_export(key, "a report"),
        lambda: library.rounds.start(design(case_fields(1, [key]))),
    ):
        with pytest.raises(RefusalError, match="erased"):
            change()
    assert all_rows(other) == before


def test_a_grade_for_a_deleted_round_does_not_go_to_the_next(library, other):
    first = other.rounds.start(design(case_fields(2)))
    other.rounds.delete(first.key)
    other.rounds.start(design(case_fields(3)))
    with pytest.raises(RefusalError, match="has been deleted"):
        library.grading.answer(first.seats[0].key, 1, masked.Answer(0))


def test_a_move_and_what_was_planned_before_it_do_not_cross(library, other):
    ada, bo = library.patients.add_many([ADA, Identity("B")])
    file_exam(library, ada, flat_test())
    chart = library.chart(ada.key)
    [field] = chart.fields
    plan = plan_move(other, chart, field, "B", field.eye)
    library.patients.remove(bo.key)
    with pytest.raises(ConflictError, match="removed"):
        carry_out(other, plan)
    library.patients.restore(bo.key)
    carry_out(other, plan)
    with pytest.raises(ConflictError, match="moved"):
        library.follow_up.set_baseline(ada.key, field.series, field.key, was=None)


def test_nothing_is_filed_for_a_patient_whom_another_has_removed(library, other):
    patient = library.patients.add(ADA)
    other.patients.remove(patient.key)
    with pytest.raises(ConflictError, match="removed"):
        file_exam(library, patient)


def test_an_import_notices_a_namesake_added_after_its_review(library, other, tmp_path):
    row = table_row(normal_24_2(), id="A17", eye="OD", date="2024-01-15", name="Müller, Ada")
    candidates = scan([write_rows(tmp_path / "fields.csv", [row])], lambda photo: None).candidates
    steps = count()

    def progress(*_):
        if next(steps) == 1:  # the first step is the review's
            other.patients.add(Identity("A17", "Smith", "John"))

    [outcome] = file_candidates(library, candidates, [ImportAnswer()], progress)
    assert outcome.status is Status.CONFLICT
    assert library.examinations.filings() == []
