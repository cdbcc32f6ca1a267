import numpy as np
import pytest

from vfdesk.perimetry.binocular import binocular_field
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import GRID_10_2, GRID_24_2, GRID_G


@pytest.mark.parametrize("grid", [GRID_24_2, GRID_10_2, GRID_G])
def test_only_what_both_eyes_have_lost_is_lost(grid):
    x = grid.xy_deg[:, 0]
    nasal, temporal = (
        Field.from_values(grid, np.where(lost | grid.blind_spot, -1, 30)) for lost in (x < 0, x > 0)
    )
    left_lost = binocular_field(nasal, temporal)
    assert (left_lost.not_seen == (left_lost.grid.xy_deg[:, 0] < 0)).mean() == 1
    both_temporal = binocular_field(temporal, temporal)
    assert (both_temporal.db == 30).all()
