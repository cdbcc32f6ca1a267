import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.formats.clinical_note import MAX_NOTE_CHARACTERS, parse_note


def items(note, eye=Eye.RIGHT):
    return parse_note(note, eye).history.known_items()


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Complains of floaters and blurred vision.", {"floaters": True, "blurred_vision": True}),
        ("Denies pain, redness, tearing.", {"eye_pain": False, "red_eye": False, "tearing": False}),
        ("No floaters or photophobia", {"floaters": False, "photophobia": False}),
        ("No pain, tearing or floaters", {"eye_pain": False, "tearing": False, "floaters": False}),
        ("No pain, floaters", {"eye_pain": False}),
        ("No pain but tearing", {"eye_pain": False, "tearing": True}),
        ("Denies pain, reports floaters", {"eye_pain": False, "floaters": True}),
        ("Tearing without pain", {"tearing": True, "eye_pain": False}),
        ("She doesn't have floaters", {"floaters": False}),
        ("Does not report floaters", {"floaters": False}),
        ("Never had glaucoma surgery", {"glaucoma_surgery": False}),
        ("Floaters: none\nTearing: yes\nPhotophobia:", {"floaters": False, "tearing": True}),
        ("Floaters (-), tearing (+)", {"floaters": False, "tearing": True}),
        ("Neg for tearing, floaters", {"tearing": False, "floaters": False}),
        ("(-) floaters, tearing", {"floaters": False}),
        ("(-) floaters (+) tearing", {}),
        ("Negative: floaters, tearing", {}),
        ("Floaters? No. Tearing? Yes.", {}),
        ("Tearing and photophobia denied", {"photophobia": False}),
        (
            "Denies:\n- floaters\n- eye pain\n\nTearing.",
            {"floaters": False, "eye_pain": False, "tearing": True},
        ),
        ("No change in floaters", {}),
        ("Dry eye negative OU", {}),
        ("No trabeculectomy. Diabetes without retinopathy.", {}),
        ("Floaters that do not bother her", {}),
        ("Eye pain has resolved", {}),
        ("Chest pain. Pain in the knee. Ankle swelling.", {}),
        ("Pain at the root of the nose", {"nasal_root_pain": True}),
        ("No history of trauma", {"eye_trauma": False}),
        ("s/p trabeculectomy, pseudophakic", {"glaucoma_surgery": True, "cataract_surgery": True}),
    ],
)
def test_negation(note, expected):
    assert items(note) == expected


@pytest.mark.parametrize(
    "note",
    [
        "Consider cataract surgery",
        "Cataract surgery next month",
        "r/o POAG",
        "?PACG",
        "POAG suspect",
        "Return if pain, redness or floaters",
        "Plan: trabeculectomy. Then phaco.",
        "Plan:\n1. trabeculectomy\n2. IOP 12",
        "Not a candidate for glaucoma surgery",
        "No evidence of POAG",
        "Open angles on gonioscopy",
    ],
)
def test_plans_and_doubts_stay_unknown(note):
    assert items(note) == {}


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Mother has glaucoma", {"family_history": True}),
        ("Her 80-year-old mother has POAG", {"family_history": True}),
        ("Father had cataract surgery", {}),
        ("Father had glaucoma and cataract surgery", {"family_history": True}),
        ("Mother has glaucoma. She had a trabeculectomy.", {"family_history": True}),
        ("Family history:\nglaucoma, AMD\nSymptoms: floaters", {"family_history": True, "floaters": True}),
        ("POAG with a family history of glaucoma", {"diagnosis": "OAG", "family_history": True}),
        ("No family history of glaucoma. Floaters.", {"family_history": False, "floaters": True}),
        ("FHx: none", {"family_history": False}),
        ("No family history of diabetes", {}),
        ("Mother does not have glaucoma", {}),
        ("His wife has glaucoma", {}),
        ("Glaucoma patient accompanied by her daughter", {}),
    ],
)
def test_relatives(note, expected):
    assert items(note) == expected


@pytest.mark.parametrize(
    ("note", "right", "left"),
    [
        ("IOP 18/24", {"iop": 18}, {"iop": 24}),
        ("IOP: OD 18 OS 24.5 mmHg", {"iop": 18}, {"iop": 24.5}),
        ("IOP 24 mmHg OS, 18 mmHg OD", {"iop": 18}, {"iop": 24}),
        ("IOP (L/R) 24/18", {"iop": 18}, {"iop": 24}),
        ("IOP 16 OU, CCT 540/555 µm", {"iop": 16, "cct": 540}, {"iop": 16, "cct": 555}),
        ("IOP 18/24, target IOP 14", {"iop": 18}, {"iop": 24}),
        ("OS:\nIOP 30\nfloaters", {}, {"iop": 30, "floaters": True}),
        ("IOP 18-24. IOP 12/03/2024. IOP 180. IOP was 30 last year", {}, {}),
        ("Floaters OS. IOP 20", {}, {"floaters": True, "iop": 20}),
        ("Pain and redness in the left eye", {}, {"eye_pain": True, "red_eye": True}),
        ("Floaters OD, no floaters OS", {"floaters": True}, {"floaters": False}),
        ("POAG OD, PACG OS", {"diagnosis": "OAG"}, {"diagnosis": "ACG"}),
        ("POAG OD PACG OS", {}, {}),
        (
            "OD: tearing, floaters; OS: photophobia",
            {"tearing": True, "floaters": True},
            {"photophobia": True},
        ),
    ],
)
def test_each_eye_gets_its_own(note, right, left):
    assert (items(note, Eye.RIGHT), items(note, Eye.LEFT)) == (right, left)


def test_without_an_eye_only_what_holds_for_both_is_taken():
    assert items("Floaters OD. Tearing OU. IOP 18/24.", None) == {"tearing": True}


def test_a_whole_note_with_its_quotes():
    parsed = parse_note("67-year-old woman with POAG.\r\nDenies eye pain. Diagnosed at age 50.", Eye.LEFT)
    assert parsed.history.known_items() == {"age": 67, "sex": "F", "diagnosis": "OAG", "eye_pain": False}
    assert parsed.quotes["eye_pain"] == "Denies eye pain"


def test_a_contradiction_stays_unknown_and_is_shown():
    parsed = parse_note("Reports floaters. No floaters.", Eye.RIGHT)
    assert parsed.history.known_items() == {}
    assert parsed.conflicts == {"floaters": ("Reports floaters", "No floaters")}


def test_an_overlong_note_is_refused():
    with pytest.raises(RefusalError, match="one visit"):
        parse_note("x" * (MAX_NOTE_CHARACTERS + 1))


@given(
    st.lists(st.sampled_from(["IOP", "no", "OD", "18", "/", ":", ",", ".", "\n", "pain", "mother", "age"]))
)
def test_every_item_quotes_the_note(parts):
    note = " ".join(parts)
    parsed = parse_note(note, Eye.RIGHT)
    assert parsed.quotes.keys() == parsed.history.known_items().keys()
    assert all(quote in note for quote in parsed.quotes.values())
