import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import unicodedata
import zlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from tests.charts import ADA, file_exam, flat_test
from tests.followed import file_series
from tests.pdfs import pdf_facts, pdf_image_sizes, pdf_pages
from tests.rounds import case_fields, design, grade_all
from tests.servers import on_both
from vfdesk.clinic.loaded_models import LoadedModels
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye, Identity
from vfdesk.paper.scope import report_scope
from vfdesk.plots import glyphs
from vfdesk.reports.choices import ReportChoices
from vfdesk.reports.patient_report import ReportDraft
from vfdesk.reports.signing import SigningRequest, sign

UNASSIGNED = "\U0003fff0"  # no font has it


@pytest.fixture
def report(vfdesk, library, tmp_path):
    """Runs `report` on Ada, who has two fields of OD. Gives the status and the JSON."""
    file_series(library, [2, 4])

    def run(*options, name="r.pdf"):
        status, lines = vfdesk("report", "--patient", "A17", "--out", tmp_path / name, *options)
        return status, lines[0] if lines else None

    return run


def boxes_in(path):
    """Qt keeps glyph 0 of each embedded font for the box."""
    streams = re.findall(rb"(?<!end)stream\n(x\x9c.*?)endstream", path.read_bytes(), re.DOTALL)
    return sum(zlib.decompress(stream).count(b"<0000> Tj") for stream in streams)


@on_both
def test_a_signed_report_comes_back_unchanged_and_a_correction_names_it(report, vfdesk, library, tmp_path):
    words = ("--section", "analysis", "--grade-od", "mild", "--comment", "=1+1 <b>stable</b>")
    _, first = report(*words, "--sign", "<i>Signer One", name="first.pdf")
    pdf = (tmp_path / "first.pdf").read_bytes()
    assert first["sha256"] == hashlib.sha256(pdf).hexdigest() and first["sha256"] in str(
        library.audit.entries()
    )
    summary, analysis = pdf_pages(tmp_path / "first.pdf")
    assert (
        "OD (right eye): Mild · measured field of 2016-06-01" in summary and "=1+1 <b>stable</b>" in summary
    )
    minute = first["signed_at"][:16].replace("T", " ")
    assert all(
        f"Report 1, version 1 · signed on {minute}" in p and "<i>Signer One" in p for p in (summary, analysis)
    )

    patient = library.patients.with_id("A17")
    library.patients.edit(patient.key, replace(ADA, family_name="Married"))
    file_exam(library, patient, flat_test(), "2024-01-15")
    assert "needs its reason" in report("--corrects", 1, "--sign", "Signer Two")[1]["error"]
    _, second = report(
        "--corrects", 1, "--sign", "Signer Two", "--reason", "Misread", "--grade-od", "Moderate"
    )
    summary, _ = pdf_pages(tmp_path / "r.pdf")
    assert f"replaces report 1, version 1, signed on {minute}" in summary and first["sha256"] in summary
    assert "Moderate · measured field of 2016-06-01" in summary and "Misread" in summary and "=1+1" in summary
    listed = vfdesk("signed", "--patient", "A17")[1]
    assert [(each["version"], each["replaced"]) for each in listed] == [(2, False), (1, True)]
    assert listed[0]["sha256"] == second["sha256"]
    vfdesk("signed", "--patient", "A17", "--number", 1, "--version", 1, "--out", tmp_path / "again.pdf")
    assert (tmp_path / "again.pdf").read_bytes() == pdf


def test_a_changed_report_is_refused_and_a_version_is_replaced_only_once(qapp, library):
    patient, [key] = file_series(library, [2])

    def draft():
        return ReportDraft.of(report_scope(LoadedModels(library), library.chart(patient.key)), ())

    first, _ = sign(draft(), ReportChoices(), SigningRequest("One"))
    library.examinations.remove(key)  # it was another patient's, and the report must still be corrected
    sign(draft(), ReportChoices(), SigningRequest("Two", first, "Wrong patient"))
    with pytest.raises(RefusalError, match="meanwhile been signed by Two"):
        sign(draft(), ReportChoices(), SigningRequest("Three", first, "Too late"))
    with closing(sqlite3.connect(library.location)) as connection, connection:
        connection.execute("UPDATE signed_reports SET pdf = CAST(pdf || ' ' AS BLOB)")
    with pytest.raises(RefusalError, match="changed since it was signed"):
        library.signed_reports.pdf(first)


def test_what_is_refused_signs_and_writes_nothing(report, library, tmp_path):
    for options, status, error in [
        (["--sign", " "], 1, "signer's name"),
        (["--sign", "A", "--out", "no/such/folder/r.pdf"], 1, "cannot be written"),
        (["--sign", "A", "--comment", UNASSIGNED], 1, "U+3FFF0, in the comment"),
        (["--sign", "A", "--corrects", 4, "--reason", "x"], 1, "no signed report 4"),
        (["--sign", "A", "--deidentify"], 2, None),
        (["--sign", "A", "--out", "r.csv"], 2, None),
        (["--grade-od", "awful"], 1, "no grade named"),
        (["--grade-os", "mild"], 1, "no examination of OS"),
        (["--section", "oct"], 1, "hold nothing"),
        (["--section", "cornea"], 2, None),
        (["--comment", "x" * 20_001], 1, "20,000"),
    ]:
        found, line = report("--section", "rounds", *options)
        assert found == status and (error is None or error in line["error"]), options
    assert not list(tmp_path.glob("*.pdf"))
    assert not library.signed_reports.of(library.patients.with_id("A17").key)


def test_a_long_comment_flows_over_letter_pages_under_a_letterhead(report, vfdesk, tmp_path):
    Image.new("RGBA", (300, 100), (0, 90, 200, 128)).save(tmp_path / "logo.png")
    assert vfdesk("letterhead", "--logo", tmp_path / "missing.png")[0] == 1
    vfdesk("letterhead", "--line", "<b>Eye Clinic", "--line", "=1+1 Road")
    assert vfdesk("letterhead", "--logo", tmp_path / "logo.png")[1][0]["text"] == "<b>Eye Clinic\n=1+1 Road"
    words = [f"w{number}" for number in range(2500)]
    comment = " ".join(words) + "\n\n" + "Z" * 400
    report("--section", "rounds", "--comment", comment, "--paper", "letter", "--sign", "Last")
    pages = pdf_pages(path := tmp_path / "r.pdf")
    assert len(pages) > 2 and "Signed by Last" in pages[-1]
    assert re.findall(r"w\d+", " ".join(pages)) == words and "".join(pages).count("Z") == 400
    assert ["<b>Eye Clinic =1+1 Road" in page for page in pages] == [True] + [False] * (len(pages) - 1)
    assert "(letter)" in pdf_facts(path, "pdfinfo") and pdf_image_sizes(path) == [(300, 100)]
    boxes = re.findall(r'xMax="([\d.]+)" yMax="([\d.]+)">[wZ]', pdf_facts("-", "pdftotext", "-bbox", path))
    assert max(float(x) for x, _ in boxes) < 577 and max(float(y) for _, y in boxes) < 740  # points
    report("--section", "rounds", "--comment", "Short", "--no-letterhead")
    [page] = pdf_pages(path)
    assert "(A4)" in pdf_facts(path, "pdfinfo") and "Not signed" in page and "Clinic" not in page


def test_a_round_s_grades_appear_once_it_is_unmasked(report, library, tmp_path):
    held = library.rounds.start(design(case_fields(1, [library.patients.with_id("A17").key]), repeat_share=0))
    for seat in held.seats:
        grade_all(library, seat)
    assert "hold nothing" in report("--section", "rounds")[1]["error"]
    library.rounds.unmask(held.key, accept_lone_grades=True)
    report("--section", "rounds")
    [page] = pdf_pages(tmp_path / "r.pdf")
    assert re.search(
        r"Spring.*measured field: Clear \([\w ]+\) OD.*model-1 1: Clear \([\w ]+\) · ESTIMATE", page
    )


@pytest.mark.parametrize("name", ["王小明", "محمد", "कमल", "Иванова"])
def test_names_in_other_scripts_are_drawn_in_their_own_glyphs(qapp, vfdesk, library, tmp_path, name):
    if glyphs.missing_characters(name):
        pytest.skip("no font for this script (Debian: fonts-noto-core, fonts-noto-cjk)")
    file_exam(library, library.patients.add(Identity("B2", name)), flat_test())
    path, words = tmp_path / "r.pdf", ("--sign", name, "--comment", f"{name} QQ")
    assert vfdesk("report", "--patient", "B2", "--out", path, "--section", "rounds", *words)[0] == 0
    starts = re.findall(r'xMin="([\d.]+)"[^>]*>QQ<', pdf_facts("-", "pdftotext", "-bbox", path))
    assert [float(x) > 300 for x in starts] == [name == "محمد"]  # a comment starts on its script's side
    assert boxes_in(path) == 0
    assert set(name) <= set(unicodedata.normalize("NFKC", pdf_pages(path)[0]))


def test_on_a_computer_without_the_script_s_font_no_page_has_a_box(vfdesk, library, tmp_path):
    """Qt reads the fonts once, so this takes a process of its own, with one Latin font."""
    found = sorted(Path("/usr/share/fonts").rglob("DejaVuSans.ttf"))
    if sys.platform != "linux" or not found:
        pytest.skip("needs fontconfig and DejaVu Sans (Debian: fonts-dejavu-core)")
    (fonts := tmp_path / "fonts").mkdir()
    shutil.copy(found[0], fonts)
    (fonts / "conf").write_text(f"<fontconfig><dir>{fonts}</dir><cachedir>{fonts}</cachedir></fontconfig>")
    for patient_id, name in (("B2", "कमल"), ("C3", "Lee")):
        patient = library.patients.add(Identity(patient_id, name))
        for eye in Eye:  # a page each
            file_exam(library, patient, flat_test(), eye=eye)
    vfdesk("letterhead", "--line", "கண்")

    def report(*options):
        command = [sys.executable, "-m", "vfdesk", "report", "--json", "--out", tmp_path / "r.pdf", *options]
        environment = os.environ | {"FONTCONFIG_FILE": str(fonts / "conf")}
        return json.loads(subprocess.run(command, env=environment, capture_output=True).stdout)

    assert (
        "U+0915, U+092E, U+0932, in the patient's name" in report("--patient", "B2", "--sign", "A")["error"]
    )
    assert "in the signer's name" in report("--patient", "C3", "--sign", "कमल")["error"]
    assert "No font on this computer has U+0915" in report("--patient", "B2")["notes"][0]
    pages = pdf_pages(tmp_path / "r.pdf")
    assert len(pages) > 1 and "[U+0B95][U+0BA3][U+0BCD]" in pages[0]
    assert all("[U+0915][U+092E][U+0932]" in page and "had no font" in page for page in pages)


def test_a_character_without_a_glyph_is_spelt_out_and_cannot_be_signed(
    report, library, tmp_path, monkeypatch
):
    library.patients.edit(library.patients.with_id("A17").key, replace(ADA, given_name=f"Ada{UNASSIGNED}"))
    options = ("--section", "rounds", "--comment", "Seen")
    assert "U+3FFF0, in the patient's name" in report(*options, "--sign", "One")[1]["error"]
    assert "No font on this computer has U+3FFF0" in report(*options)[1]["notes"][0]
    assert "Ada[U+3FFF0]" in pdf_pages(tmp_path / "r.pdf")[0] and boxes_in(tmp_path / "r.pdf") == 0
    monkeypatch.setattr(glyphs, "missing_characters", lambda _: [])
    report(*options)
    assert boxes_in(tmp_path / "r.pdf") == 1
