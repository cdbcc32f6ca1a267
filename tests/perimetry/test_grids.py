import numpy as np
import pandas as pd
import pytest

from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_24_2, GRID_G, GRIDS


@pytest.mark.parametrize("name", ["24-2", "30-2", "10-2"])
def test_humphrey_grids_are_those_of_visualfields(public_data, name):
    published = pd.read_csv(public_data / "visualfields" / f"points_{name}.csv")
    assert GRIDS[name].xy_deg.tolist() == published[["x", "y"]].to_numpy().tolist()
    assert GRIDS[name].blind_spot.tolist() == published.blind_spot.astype(bool).tolist()


def test_g_follows_the_order_of_grape(public_data):
    published = pd.read_csv(public_data / "grape" / "g1_points.csv")
    assert GRID_G.xy_deg.tolist() == published[["x", "y"]].to_numpy().tolist()


@pytest.mark.parametrize("grid", GRIDS.values(), ids=list(GRIDS))
def test_turning_a_field_upside_down_twice_restores_it(grid):
    partner = grid.upside_down()
    assert partner[partner].tolist() == list(range(len(grid)))
    assert (np.sign(grid.xy_deg[partner, 1]) == -np.sign(grid.xy_deg[:, 1])).all()


@pytest.mark.parametrize(("grid", "counted_db"), [(GRID_24_2, -2), (GRID_G, 0)])
def test_not_seen_counts_as_its_maker_counts_it(grid, counted_db):
    field = Field.from_values(grid, [-1] * len(grid))
    assert field.mean_sensitivity_db == counted_db
    assert not field.db.any()
