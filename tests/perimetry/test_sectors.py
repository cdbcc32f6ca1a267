import numpy as np
import pandas as pd
import pytest
from vfdesk.perimetry.sector_comparison import compare_by_sector

from vfdesk.perimetry.bundles import disc_angles_deg
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_30_2, GRID_G, GRIDS
from vfdesk.perimetry.sectors import NO_REGION, SECTORS, octopus_clusters, sectors


def with_loss(grid, sector_name, depth_db, healthy_db=28.0):
    place = [sector.name for sector in SECTORS].index(sector_name)
    return Field.from_values(grid, healthy_db - depth_db * (sectors(grid).membership == place))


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


def test_comparison_does_not_depend_on_either_scale_s_zero():
    humphrey = with_loss(GRID_24_2, "Superior arcuate", 15)
    comparison = compare_by_sector(humphrey, with_loss(GRID_G, "Superior arcuate", 8))
    assert comparison == compare_by_sector(humphrey, with_loss(GRID_G, "Superior arcuate", 8, healthy_db=20))
    assert comparison.summary == "Both fields are weakest in the superior arcuate sector."
    row = comparison.rows[1]
    assert (row.first.rank, row.first.words, row.second.words) == (1, "far below its best", "below its best")


def test_comparison_names_a_disagreement_and_ignores_trivial_ones():
    upper, lower = "Superior arcuate", "Inferior arcuate"
    deep = compare_by_sector(with_loss(GRID_24_2, upper, 15), with_loss(GRID_G, lower, 15))
    shallow = compare_by_sector(with_loss(GRID_24_2, upper, 1), with_loss(GRID_G, lower, 1))
    assert "disagree" in deep.summary
    assert "No sector stands out" in shallow.summary


def test_a_10_2_is_compared_with_the_centre_only():
    tunnel = Field.from_values(GRID_G, np.where(np.hypot(*GRID_G.xy_deg.T) < 13, 28, 0))
    comparison = compare_by_sector(Field.from_values(GRID_10_2, [32] * 68), tunnel)
    assert len(comparison.rows) == 3
    assert "No sector stands out" in comparison.summary
