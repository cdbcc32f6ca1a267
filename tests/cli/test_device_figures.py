import numpy as np
import pandas as pd
import pytest

from tests.field_tables import normal_24_2, table_row, write_rows
from vfdesk.formats.detect import read_file
from vfdesk.perimetry.grids import GRID_24_2, GRIDS_24_2C
from vfdesk.reports.field_table import write_field_table


@pytest.fixture
def analysed(public_data):
    return public_data / "device-analysed" / "fields.csv"


def test_the_perimeter_s_figures_are_the_ones_shown(vfdesk, analysed, tmp_path):
    theirs = pd.read_csv(analysed)
    write_field_table(tmp_path / "exported.csv", read_file(analysed))
    for path in (analysed, tmp_path / "exported.csv"):
        _, cases = vfdesk("analyse", path)
        for key in ("md", "psd", "vfi"):
            assert [case[key] for case in cases] == theirs[key].tolist()
        assert [case["hemifield"][0] for case in cases] == list("wwbooooooo")
        assert [case["md_level"] for case in cases[2:]] == [100, 10, 5, 5, 100, 2, 1, 0.5]
        for key, columns, factor in (("td", "td", 1), ("pd", "pd", 1), ("pd_level", "pdp", 100)):
            ours = [[p[key] for p in case["points"] if p[key] is not None] for case in cases]
            np.testing.assert_allclose(ours, theirs.filter(regex=rf"^{columns}\d") * factor)


def test_every_figure_can_be_computed_instead(vfdesk, analysed):
    last = vfdesk("analyse", analysed, "--from-thresholds")[1][-1]
    assert (last["from_device"], last["device"]["md"]) == ([], -6.7)
    assert 0 < abs(last["md"] + 6.7) < 0.3


def test_a_30_2_shows_the_perimeter_s_outer_ring_too(vfdesk, public_data):
    _, [case] = vfdesk("analyse", public_data / "formats" / "zeiss-forum" / "f6_30-2.dcm")
    assert (case["md"], sum(point["td"] is not None for point in case["points"])) == (-1.84, 74)


def test_a_series_has_the_perimeter_s_figures_throughout_or_not_at_all(vfdesk, analysed, tmp_path):
    table = pd.read_csv(analysed)
    own = table.columns[table.columns.get_loc("md") :]
    table.drop(columns=own).to_csv(tmp_path / "none.csv", index=False)
    table.mask(np.outer(table.index > 5, table.columns.isin(own))).to_csv(tmp_path / "some.csv", index=False)
    [every], [some], [none] = (
        vfdesk("progression", path)[1] for path in (analysed, tmp_path / "some.csv", tmp_path / "none.csv")
    )
    assert every["md_slope"] == pytest.approx(np.polyfit(table.years, table.md, 1)[0], abs=0.001)
    assert (some["md_slope"], some["vfi_slope"]) == (none["md_slope"], none["vfi_slope"])
    assert some["md_slope"] != every["md_slope"]
    assert any("only some tests" in note for note in some["notes"])


def falling(year, grid=GRID_24_2, **columns):
    values_db = (normal_24_2(60 + year) - year)[GRID_24_2.nearest(grid.xy_deg)]
    values_db[~np.isin(np.arange(len(grid)), grid.nearest(GRID_24_2.xy_deg))] = 3
    return table_row(values_db, grid.pattern, age=60 + year, years=year, **columns)


def test_a_24_2c_shows_64_points_and_joins_the_24_2_series(vfdesk, tmp_path):
    rows = [falling(year, GRID_24_2 if year < 3 else GRIDS_24_2C[0]) for year in range(6)]
    path = write_rows(tmp_path / "fields.csv", rows)
    last, [series] = vfdesk("analyse", path)[1][-1], vfdesk("progression", path)[1]
    assert (last["pattern"], len(last["points"]), last["md"]) == ("24-2C", 64, -5)
    assert (series["pattern"], series["tests"], series["md_slope"]) == (
        "24-2",
        6,
        pytest.approx(-1, abs=0.01),
    )


def test_size_v_is_followed_apart_and_never_judged(vfdesk, tmp_path):
    rows = [falling(year, stimulus_size="III" if year < 2 else "V") for year in range(7)]
    path = write_rows(tmp_path / "fields.csv", rows)
    last, (three, five) = vfdesk("analyse", path)[1][-1], vfdesk("progression", path)[1]
    assert (last["stimulus_size"], last["md"], last["stage"], last.get("band")) == ("V", None, None, None)
    assert (three["tests"], five["tests"], five["md_slope"]) == (2, 5, None)
    assert five["ms_slope"] == pytest.approx(-1.06, abs=0.05)
