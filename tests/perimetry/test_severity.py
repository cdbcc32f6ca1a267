from statistics import NormalDist

import pytest

from vfdesk.perimetry.grids import Scale
from vfdesk.perimetry.severity import band_of, band_probabilities, octopus_stage, stage_probabilities


@pytest.mark.parametrize(
    ("mean_defect_db", "stage"), [(-1, "mild"), (5.9, "mild"), (6, "moderate"), (12, "severe")]
)
def test_octopus_stages(mean_defect_db, stage):
    assert octopus_stage(mean_defect_db) == stage


def test_a_band_includes_its_lower_edge():
    assert band_of(15, Scale.OCTOPUS).label == "intermediate (15 to 22 dB)"
    assert band_of(14.9, Scale.OCTOPUS).label == "low (under 15 dB)"
    assert band_of(22, Scale.OCTOPUS).label == "high (22 dB or more)"


def test_band_probabilities_follow_the_distribution():
    shares = band_probabilities(NormalDist(22, 7).cdf, Scale.OCTOPUS)
    assert list(shares.values()) == pytest.approx([0.5, 0.3413, 0.1587], abs=1e-4)


def test_stage_probabilities_count_loss_from_the_normal_value():
    shares = stage_probabilities(NormalDist(16, 6).cdf, Scale.OCTOPUS, normal_ms_db=28)
    assert shares == pytest.approx({"mild": 0.1587, "moderate": 0.3413, "severe": 0.5}, abs=1e-4)
