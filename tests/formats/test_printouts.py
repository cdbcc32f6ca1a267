"""PDFs, through `vfdesk read`. Every page here is made up: see tests/printouts.py."""

import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from pydicom import uid

from tests import printouts as made
from tests.charts import ADA
from tests.dicom_peers import program
from tests.printouts import field_page, field_values, wrapped, write_pdf
from vfdesk.cli.read import _sentence
from vfdesk.exams.identity import Eye
from vfdesk.exams.printout_checks import disagreements
from vfdesk.formats.detect import read_file
from vfdesk.formats.pdf.pages import MAX_PAGES, page_pixels, read_pages
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2


@pytest.fixture
def read(vfdesk, tmp_path):
    def of_pages(*pages, **options):
        return vfdesk("read", write_pdf(tmp_path / "a.pdf", *pages, **options))[1][0]

    return of_pages


@pytest.mark.parametrize("options", [{}, {"turned": True}, {"scale": 0.8}], ids=str)
def test_words_lie_where_poppler_finds_them(tmp_path, options):
    path = write_pdf(tmp_path / "a.pdf", field_page(), **options)
    listing = subprocess.check_output([program("pdftotext", "poppler-utils"), "-bbox", path, "-"])
    theirs = list(ElementTree.fromstring(listing).iterfind(".//{*}word"))
    [page], _ = read_pages(path.read_bytes())
    assert len(page.words) == len(theirs) > 200
    for word in theirs:
        left, top, right, bottom = (float(word.get(edge)) for edge in ("xMin", "yMin", "xMax", "yMax"))
        ours = min(
            page.named(word.text), key=lambda each: each.distance((left + right) / 2, (top + bottom) / 2)
        )
        assert (ours.left, ours.right, ours.bottom) == pytest.approx((left, right, bottom), abs=0.5)


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("grid", [GRID_24_2, GRID_30_2, GRID_10_2], ids=str)
def test_a_field_is_proposed_for_either_eye(read, grid, older):
    thresholds, total = field_values(grid)
    md = f"{np.nanmean(total):.2f}"
    record = read(*(field_page(grid, eye, older=older, md=md) for eye in Eye), turned=older)
    assert (record["kind"], record["eye"], record["date"]) == ("printout", "OU", "2024-01-15")
    assert (record["patient"], record["name"], record["birth_date"]) == ("A17", "Müller, Ada", "1960-03-14")
    for eye, proposal in zip(Eye, record["proposals"], strict=True):
        expected = {"confirmed": False, "eye": eye.value, "pattern": grid.name, "strategy": "SITA-Standard"}
        expected |= {"md": float(md), "psd": 8.12, "vfi": 88, "hemifield": "Outside normal limits"}
        expected |= {"fixation_loss": 0.0714, "false_pos": 0.03, "false_neg": 0, "seconds": 342}
        expected |= {"time": "14:05:00", "disagreements": [], "notes": []}
        assert {key: proposal[key] for key in expected} == expected
        points = {(point["x"] * eye.x_sign, point["y"]): point for point in proposal["points"]}
        for xy, db, td in zip(grid.xy_deg.tolist(), thresholds, total, strict=True):
            if np.isfinite(td):
                point = points[tuple(xy)]
                assert (max(point["db"], 0), point["td"], point["pd"]) == (max(db, 0), td, td + 1)


def test_what_disagrees_is_said(read):
    thresholds, total = field_values()
    slipped = thresholds - 8 * (np.arange(54) == 40)
    gapped = np.where(np.arange(54) == 30, np.nan, thresholds)
    pages = field_page(values=(slipped, total)), field_page(md="4.61"), field_page(values=(gapped, total))
    found = [each["disagreements"] for each in read(*pages, field_page(withheld=True))["proposals"]]
    assert found[0] == ["Thresholds that do not fit their total deviation: 1."]
    assert found[1][0].startswith("MD is 4.61 dB, but the total deviations give about −4.")
    assert found[2:] == [["Points without a value: 1."], []]


def test_real_tests_agree_with_themselves_until_a_threshold_slips(public_data):
    files = [
        *(public_data / "formats" / "zeiss-forum").glob("*.dcm"),
        public_data / "device-analysed/fields.csv",
    ]
    tests = [reading.content for file in files for reading in read_file(file)]
    assert len(tests) == 16 and [each.text for test in tests for each in disagreements(test)] == []
    noticed = []
    for test in tests:
        for point in np.flatnonzero(~test.grid.blind_spot & ~test.field.not_seen):
            slipped = replace(test.field, db=test.field.db + 5 * (np.arange(len(test.grid)) == point))
            found = disagreements(replace(test, field=slipped))
            noticed.append(any(each.points is not None and each.points[point] for each in found))
    assert np.mean(noticed) > 0.95


@pytest.mark.parametrize(
    ("page", "why"),
    [
        (field_page(side=Eye.LEFT), "says OS, but its points lie as for the other eye"),
        (field_page(GRID_30_2, side=Eye.LEFT), "says OS, but its points lie as for the other eye"),
        (field_page(stimulus="V, Blue"), "stimulus colour 'Blue'"),
        (field_page(title="Overview"), "no Single Field Analysis"),
        (field_page(values=(np.full(54, np.nan), np.ones(54))), "thresholds are not text"),
        (
            [(str(text).replace("30-2", "24-2"), *at) for text, *at in field_page(GRID_30_2)],
            "more thresholds",
        ),
        ([*field_page(), ("vfdesk is research software", 200, 810)], "own report"),
        (
            made.spectralis_page("Minimum Rim Width & RNFL Analysis Single Exam Report"),
            "no single-exam report",
        ),
        (made.spectralis_page("RNFL Change Report, Recent Follow-Ups"), "no single-exam report"),
        ([("Dear colleague", 40, 40)], "no report that vfdesk knows"),
        ([], "no text, so it is probably scanned. Type the values beside the page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_page_that_could_mislead_proposes_nothing(read, page, why):
    record = read(page)
    assert record["proposals"] == [] and why in record["notes"][0]


def figures(record, layer):
    return {Eye(each["eye"]): each[layer] for each in record["proposals"] if each["kind"] == layer}


def test_cirrus_figures_are_proposed_and_checked(read):
    record = read(made.cirrus_rnfl_page(), made.cirrus_gcipl_page())
    assert (figures(record, "rnfl"), figures(record, "gcipl")) == (made.RNFL_UM, made.GCIPL_UM)
    assert {(each["date"], *each["disagreements"]) for each in record["proposals"]} == {("2024-01-15",)}
    slipped = {Eye.LEFT: made.RNFL_UM[Eye.LEFT] | {"inferior": 168}}
    record = read(made.cirrus_rnfl_page([Eye.LEFT], values_um=slipped))
    assert (record["eye"], figures(record, "rnfl")) == ("OS", slipped)
    assert record["proposals"][0]["disagreements"] == [
        "The mean RNFL of 72 µm is not its quadrants' mean, 97 µm."
    ]


def test_a_cirrus_whose_figures_are_pictures_gives_its_heading(read):
    record = read(made.cirrus_rnfl_page(as_pictures=True))
    assert figures(record, "rnfl") == {Eye.RIGHT: {}, Eye.LEFT: {}} and record["patient"] == "A17"
    assert "figures as pictures" in record["proposals"][0]["notes"][0]


def test_a_date_that_could_be_either_way_round_is_left_open(read):
    page = [(str(text).replace("3/14/", "3/4/"), *at) for text, *at in made.cirrus_gcipl_page("1/5/2024")]
    record = read(page)
    assert record["date"] is record["birth_date"] is record["proposals"][0]["date"] is None


@pytest.mark.parametrize("eyes", [tuple(Eye), (Eye.LEFT,)], ids=str)
@pytest.mark.parametrize("with_quadrants", [True, False])
def test_spectralis_figures_are_proposed(read, eyes, with_quadrants):
    record = read(made.spectralis_page(eyes=eyes, with_quadrants=with_quadrants))
    assert figures(record, "rnfl") == {eye: made.RNFL_UM[eye] for eye in eyes}
    assert (record["sex"], record["date"], bool(record["proposals"][0]["notes"])) == (
        "F",
        "2024-01-15",
        not with_quadrants,
    )


def test_a_spectralis_gives_its_gcipl_and_never_the_ganglion_cell_layer_alone(read):
    pie = {"G": 68, "S": 76, "TS": 72, "TI": 54, "I": 58, "NI": 70, "NS": 78}
    heading = [*made.spectralis_page("", eyes=()), ("OS", 540, 125), *made.pie(400, 600, Eye.LEFT, pie, 60)]
    record = read(*([*heading, (f"{layer} Single Exam Report", 40, 40)] for layer in ("GCIPL", "GCL")))
    [proposal] = record["proposals"]
    assert proposal["page"] == 1 and proposal["gcipl"] | {"minimum": 52} == made.GCIPL_UM[Eye.LEFT]


@pytest.mark.parametrize(
    "syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian], ids=lambda s: s.name
)
def test_zeiss_private_block_gives_a_summary(vfdesk, tmp_path, syntax):
    path = wrapped(write_pdf(tmp_path / "a.pdf", []), made.PRIVATE_BLOCK, syntax, Laterality="L")
    status, [printout, summary] = vfdesk("read", path)
    assert (status, printout["kind"], printout["eye"], printout["date"]) == (
        0,
        "printout",
        "OS",
        "2024-01-15",
    )
    expected = {"kind": "field", "eye": "OS", "date": "2024-01-15", "time": "14:05:00", "pattern": "24-2"}
    expected |= {"md": -4.61, "psd": 8.12, "vfi": 88, "hemifield": "Outside normal limits", "points": []}
    expected |= {"fixation_loss": 0.0714, "false_pos": 0.03, "false_neg": 0, "patient": "A17"}
    assert {key: summary[key] for key in expected} == expected
    assert [line["md"] for line in vfdesk("analyse", path)[1]] == [-4.61]


def test_a_block_of_an_unsupported_test_still_gives_its_printout(vfdesk, tmp_path):
    block = made.PRIVATE_BLOCK | {0x04: ("SH", "Blue")}
    status, [printout] = vfdesk("read", wrapped(write_pdf(tmp_path / "a.pdf", []), block))
    assert status == 0 and "stimulus colour 'Blue'" in printout["notes"][-1]


def test_a_proposal_is_marked_and_never_analysed(vfdesk, tmp_path):
    path = write_pdf(tmp_path / "a.pdf", field_page())
    status, [line] = vfdesk("analyse", path)
    assert status == 1 and "only once confirmed" in line["error"]
    assert "UNCONFIRMED, page 1: OD; 2024-01-15; Humphrey 24-2 field" in _sentence(vfdesk("read", path)[1][0])


def test_refusals(vfdesk, read, tmp_path):
    assert "encrypted" in read(field_page(), encrypt="secret")["error"]
    assert f"more than {MAX_PAGES} pages" in read(*[[]] * (MAX_PAGES + 1))["error"]
    assert (
        "several patients" in read(field_page(), field_page(identity=replace(ADA, patient_id="B2")))["error"]
    )
    whole = write_pdf(path := tmp_path / "b.pdf", field_page(), field_page()).read_bytes()
    for content in (whole[:-400], b"%PDF-1.4\n%%EOF", whole[200:]):
        path.write_bytes(content)
        assert "damaged" in vfdesk("read", path)[1][0]["error"]
    path.write_bytes(b"<ClinicalDocument/>")
    assert "no PDF" in vfdesk("read", wrapped(path))[1][0]["error"]


def test_a_page_is_drawn_upright(tmp_path):
    pages = [write_pdf(tmp_path / "a.pdf", field_page(), turned=each).read_bytes() for each in (False, True)]
    plain, turned = (page_pixels(pdf, 1, 842).astype(float) for pdf in pages)
    assert plain.shape == (842, 595, 3) and plain.std() > 10 and np.abs(plain - turned).mean() < 0.5


def test_pages_that_contradict_their_tags_are_pointed_out(vfdesk, tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", field_page())
    assert vfdesk("read", wrapped(pdf))[1][0]["notes"] == []
    assert "Check whose it is" in vfdesk("read", wrapped(pdf, PatientName="Weber^Bo"))[1][0]["notes"][0]
