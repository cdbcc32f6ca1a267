from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from vfdesk.clinic.cohorts import table_cohort
from vfdesk.clinic.pairing import Pairing
from vfdesk.errors import RefusalError
from vfdesk.exams.identity import Eye
from vfdesk.exams.scan import ring_rnfl
from vfdesk.formats.field_table import read_field_table
from vfdesk.formats.scan import read_image_pair
from vfdesk.modelling.simulator import fields
from vfdesk.modelling.simulator.eyes import Defect, random_patient
from vfdesk.perimetry.grids import GRID_24_2
from vfdesk.perimetry.nerve_fibres import disc_angles_deg, trajectory_deg
from vfdesk.subjects.oct.inference.ring_model import ring_planes
from vfdesk.subjects.oct.training.simulated_ring import ring_scan
from vfdesk.subjects.oct.training.simulator import write_cohort


def eye_with(*defects, side=Eye.RIGHT):
    eye = random_patient("x", np.random.default_rng(0)).eyes[0]
    return replace(eye, side=side, defects=defects, diffuse_db=0, height_db=0, turn_deg=0)


INFERIOR_WEDGE = Defect(285, 30, 25, 0.1)


def test_a_seed_fixes_every_file_and_everything_is_marked(tmp_path):
    first, again, other = (
        write_cohort(tmp_path / name, 1, 5, 5, seed) for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first["cohort"].read_bytes() == again["cohort"].read_bytes() != other["cohort"].read_bytes()
    assert all(set(pd.read_csv(path).simulated) == {"yes"} for path in first.values())
    assert [test.when.years for test in read_field_table(first["fields"]) if test.eye is Eye.LEFT] == [
        *range(5)
    ]
    row = pd.read_csv(first["cohort"]).iloc[0]
    assert (tmp_path / "a" / row.bscan).read_bytes() == (tmp_path / "b" / row.bscan).read_bytes()
    assert read_image_pair(tmp_path / "a" / row.infrared, tmp_path / "a" / row.bscan).content.simulated
    with pytest.raises(RefusalError, match="already holds files"):
        write_cohort(tmp_path / "a", 1, 1, 5, 1)


@pytest.mark.parametrize("side", Eye)
def test_an_inferior_wedge_thins_the_inferior_ring_and_takes_the_superior_field(side):
    healthy, damaged = eye_with(side=side), eye_with(INFERIOR_WEDGE, side=side)
    before, after = (ring_scan(eye, 0, np.random.default_rng(0)) for eye in (healthy, damaged))
    assert 85 < ring_rnfl(before).mean_um < 115
    assert ring_rnfl(after).inferior_um < ring_rnfl(before).inferior_um - 30
    assert ring_rnfl(after).superior_um == pytest.approx(ring_rnfl(before).superior_um, abs=1)
    loss_db, y_deg = fields.true_db(healthy, 60, 0) - fields.true_db(damaged, 60, 0), GRID_24_2.xy_deg[:, 1]
    assert np.nanmax(loss_db[y_deg > 0]) > 20 and np.nanmax(loss_db[y_deg < 0]) < 1
    # Both eyes reach the network as right eyes, whose temporal side is on the left.
    darker = (ring_planes(before, side, 64) - ring_planes(after, side, 64))[0, 0]
    assert darker[48:, :32].mean() > 2 * darker[48:, 32:].mean() and darker[:24].max() < 0.02


def test_retests_vary_more_where_there_is_damage_and_defects_grow():
    eye, rng = eye_with(INFERIOR_WEDGE), np.random.default_rng(0)
    true_db = fields.true_db(eye, 60, 0)
    spread_db = np.std([fields.tested_field(eye, 60, 0, rng).db for _ in range(100)], axis=0)
    assert spread_db[(true_db > 8) & (true_db < 20)].mean() > 2 * spread_db[true_db > 29].mean()
    assert np.nanmean(fields.true_db(eye, 60, 4)) < np.nanmean(true_db) - 1


def test_each_points_bundle_passes_through_it():
    for place, entry_deg in zip(GRID_24_2.xy_deg, disc_angles_deg(GRID_24_2), strict=True):
        if not np.isnan(entry_deg):
            assert np.linalg.norm(trajectory_deg(entry_deg) - place, axis=1).min() < 1


@pytest.mark.parametrize("kind", ["forecast", "screening"])
def test_simulated_fields_stay_simulated_in_the_cohorts_of_field_tables(tmp_path, kind):
    table = write_cohort(tmp_path / "out", patients=1, visits=2, folds=2, seed=0)["fields"]
    examples = table_cohort(table, Pairing(kind)).examples
    assert examples and all(example.simulated for example in examples)
