import json

from PIL import Image
from typer.testing import CliRunner

from tests.formats.samples import field_csv, picture, saved
from vfdesk.cli.app import app


def test_every_case_is_printed_in_order_and_a_refusal_sets_the_status(tmp_path):
    Image.fromarray(picture()).save(tmp_path / "eye.png")
    table = saved(tmp_path, field_csv({"id": "bad", "p1": "99"}, {"eye": "L"}))
    result = CliRunner().invoke(app, ["read", "none.jpg", str(table), str(tmp_path / "eye.png"), "--json"])
    missing, bad, field, photo = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert (missing["id"], bad["id"], field["id"], photo["id"]) == ("none.jpg", "bad", "007", "eye.png")
    assert "99 dB" in bad["error"]
    assert (field["kind"], field["eye"], field["date"]) == ("field", "OS", "2020-03-04")
    assert field["points"][0] == {"x": 9, "y": 21, "db": 10}
    assert (photo["kind"], photo["eye"], photo["width"]) == ("photo", None, 96)


def test_a_summary_for_people(public_data):
    result = CliRunner().invoke(app, ["read", str(public_data / "formats/zeiss-czm-xml/summary_right.xml")])
    assert result.exit_code == 0
    assert "OD; 2011-03-03; Humphrey 24-2 summary without points" in result.stdout
