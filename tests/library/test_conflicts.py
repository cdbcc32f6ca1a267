from dataclasses import replace

import pytest

from tests.charts import ADA, file_exam, flat_test, on
from tests.field_tables import normal_24_2, table_row, write_rows
from tests.servers import on_both
from vfdesk.clinic.importing.candidates import Answer, Status
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.scanning import scan
from vfdesk.exams.history import History
from vfdesk.exams.identity import Eye, Identity
from vfdesk.imaging.disc_box import DiscBox
from vfdesk.library.conflicts import ConflictError
from vfdesk.library.library import Library

pytestmark = on_both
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


def test_a_setting_is_replaced_only_by_someone_who_knows_of_the_change(library, other):
    assert library.documents.get("model") is None
    other.documents.put("model", {"name": "theirs"})
    with pytest.raises(ConflictError, match="model"):
        library.documents.put("model", {"name": "mine"})
    assert other.documents.get("model") == {"name": "theirs"}
    library.documents.put("model", {"name": "mine"})
    assert other.documents.get("model") == {"name": "mine"}


def test_nothing_is_filed_for_a_patient_whom_another_has_removed(library, other):
    patient = library.patients.add(ADA)
    other.patients.remove(patient.key)
    with pytest.raises(ConflictError, match="removed"):
        file_exam(library, patient)


def test_an_import_notices_a_namesake_added_after_its_review(library, other, tmp_path):
    row = table_row(normal_24_2(), id="A17", eye="OD", date="2024-01-15", name="Müller, Ada")
    candidates = scan([write_rows(tmp_path / "fields.csv", [row])], lambda photo: None).candidates
    [outcome] = file_candidates(
        library, candidates, [Answer()], lambda *_: other.patients.add(Identity("A17", "Smith", "John"))
    )
    assert outcome.status is Status.CONFLICT
    assert library.examinations.filings() == []
