"""Notations, and measured acuities on their way into the library."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vfdesk.clinic.importing.candidates import ImportAnswer, Status
from vfdesk.clinic.importing.filing import file_candidates
from vfdesk.clinic.importing.scanning import scan
from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import (
    Notation,
    decimal_of_logmar,
    letters_of_logmar,
    logmar_of_letters,
    snellen_text,
)
from vfdesk.formats.acuity_notations import parse_acuity
from vfdesk.formats.detect import read_file

# Lines of the ETDRS chart as it is printed.
CHART = [
    (100, -0.3, 2.0, "6/3", "20/10"),
    (95, -0.2, 1.6, "6/3.8", "20/12.5"),
    (85, 0.0, 1.0, "6/6", "20/20"),
    (75, 0.2, 0.63, "6/9.5", "20/32"),
    (70, 0.3, 0.5, "6/12", "20/40"),
    (60, 0.5, 0.32, "6/19", "20/63"),
    (45, 0.8, 0.16, "6/38", "20/125"),
    (35, 1.0, 0.1, "6/60", "20/200"),
    (5, 1.6, 0.025, "6/240", "20/800"),
]


@pytest.mark.parametrize(("letters", "logmar", "decimal", "metres", "feet"), CHART)
def test_the_charts_lines_convert_both_ways(letters, logmar, decimal, metres, feet):
    for text in (f"{letters} letters", f"logMAR {logmar}", f"decimal {decimal}", metres, feet):
        assert round(parse_acuity(text).letters) == letters
    assert logmar_of_letters(letters) == pytest.approx(logmar)
    assert decimal_of_logmar(logmar) == pytest.approx(decimal, rel=0.02)
    assert (snellen_text(logmar, 6), snellen_text(logmar, 20)) == (metres, feet)


@given(st.integers(-5, 100), st.sampled_from([6, 20]))
def test_any_letter_score_survives_snellen(letters, distance):
    back = parse_acuity(snellen_text(logmar_of_letters(letters), distance))
    assert round(letters_of_logmar(back.logmar)) == letters


@pytest.mark.parametrize(
    ("text", "logmar", "name"),
    [("CF", 1.9, "counting fingers"), ("c.f. at 1 m", 1.9, "counting fingers"), ("HM", 2.3, "hand motion")],
)
def test_vision_off_the_chart_converts_both_ways_and_reads_no_letter(text, logmar, name):
    acuity = parse_acuity(text)
    assert (acuity.logmar, acuity.letters) == (logmar, 0)
    assert snellen_text(logmar_of_letters(letters_of_logmar(logmar)), 20) == name


def test_light_perception_has_no_number():
    seen, unseen = parse_acuity("PL"), parse_acuity("no light perception")
    assert (seen.logmar, seen.letters, unseen.logmar) == (None, None, None)
    assert seen.fingerprint != unseen.fingerprint


def test_missed_and_extra_letters_count():
    assert [round(parse_acuity(text).letters) for text in ("20/40-2", "6/12 +1", "3/60")] == [68, 71, 20]


@pytest.mark.parametrize(
    ("text", "notation", "cause"),
    [
        ("1.0", None, "does not say"),
        ("0.5", Notation.LETTERS, "looks like logMAR"),
        ("70", Notation.LOGMAR, "not a possible"),
        ("0", Notation.DECIMAL, "not a possible"),
        ("6/0", None, "not a possible"),
        ("200/20", None, "not a possible"),
        ("12-Jun", Notation.SNELLEN, "is a date"),
        ("good", Notation.LETTERS, "not an acuity"),
    ],
)
def test_what_is_unclear_is_refused(text, notation, cause):
    with pytest.raises(RefusalError, match=cause):
        parse_acuity(text, notation)


def test_a_columns_name_gives_its_notation_and_two_columns_must_agree(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("ID;Eye;VA (logMAR);ETDRS letters\na;R;0,3;70\nb;R;HM;0\nc;L;0,3;40\nd;L;;\n")
    first, second, third = read_file(table)
    assert (first.content.letters, second.content.written) == (70, "hand motion")
    assert "differ" in third.message


@pytest.mark.parametrize("more", ["age", "remark"])
def test_an_acuity_is_stored_once_a_visit_whatever_its_notation(library, tmp_path, more):
    table = tmp_path / "t.csv"
    rows = (
        "p,OD,2020-01-02,6/12",
        "p,OD,2020-01-02,70 letters",
        "p,OD,2021-01-02,6/12",
        "p,OS,2021-01-02,LP",
    )
    table.write_text(f"patient,eye,date,BCVA,{more}\n" + "".join(f"{row},60\n" for row in rows))
    found = [each for each in scan([table], lambda _: None).candidates if each.kind == "acuity"]
    statuses = [verdict.status for verdict in file_candidates(library, found, [ImportAnswer()] * 4)]
    assert statuses == [Status.ADDED, Status.DUPLICATE, Status.ADDED, Status.ADDED]
    stored = library.chart(library.patients.with_id("p").key).acuities
    assert [each.acuity.written for each in stored] == ["6/12", "6/12", "light perception"]
