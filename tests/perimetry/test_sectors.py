import numpy as np
import pandas as pd
import pytest

from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2, GRID_G, GRIDS
from vfdesk.perimetry.nerve_fibres import disc_angles_deg
from vfdesk.perimetry.sectors import NO_REGION, SECTORS, octopus_clusters, sectors


def test_24_2_sectors_are_the_published_ones(public_data):
    published = pd.read_csv(public_data / "uwhvf" / "points.csv").sector
    assert list(sectors(GRID_24_2).membership + 1) == list(published)
    assert not sectors(GRID_24_2).derived


def test_30_2_keeps_the_24_2_sectors_and_leaves_its_outer_ring_out():
    membership = sectors(GRID_30_2).membership
    assert list(membership[GRID_30_2.nearest(GRID_24_2.xy_deg)]) == list(sectors(GRID_24_2).membership)
    assert (membership != NO_REGION).sum() == 52


def test_fibre_paths_put_most_24_2_points_in_their_published_sector():
    inside = [
        (angle - SECTORS[place].disc_from_deg) % 360
        < (SECTORS[place].disc_to_deg - SECTORS[place].disc_from_deg) % 360
        for angle, place in zip(disc_angles_deg(GRID_24_2), sectors(GRID_24_2).membership, strict=True)
        if place != NO_REGION
    ]
    assert sum(inside) >= 45


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
def test_the_superior_field_is_served_by_the_inferior_disc(grid):
    central = (grid.xy_deg[:, 0] < 12) & (grid.xy_deg[:, 1] != 0)
    assert ((disc_angles_deg(grid) > 180) == (grid.xy_deg[:, 1] > 0))[central].all()


@pytest.mark.parametrize("grid", [GRID_G, GRID_10_2])
def test_other_patterns_say_that_their_sectors_are_derived(grid):
    assert sectors(grid).derived
    assert "derived" in sectors(grid).note
    assert (sectors(grid).membership != NO_REGION).all()


def test_clusters_mirror_each_other_across_the_midline():
    membership = octopus_clusters().membership
    above = GRID_G.xy_deg[:, 1] > 0
    assert list(np.bincount(membership[membership != NO_REGION])) == [4, 6, 7, 6, 6] * 2
    assert list(membership[GRID_G.upside_down()[above]]) == list(membership[above] + 5)


def test_means_skip_untested_points():
    values = np.where(sectors(GRID_24_2).membership == 5, np.nan, 20.0)
    values[0] = np.nan
    np.testing.assert_array_equal(sectors(GRID_24_2).means(values), [20] * 5 + [np.nan])
