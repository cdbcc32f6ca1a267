from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageOps

from tests.photographs import as_photograph, estimator, left_fundus
from vfdesk.exams.identity import Eye
from vfdesk.imaging.cutout import pixel_centres
from vfdesk.modelling.bundle import find_bundle
from vfdesk.perimetry.grids import upside_down_order
from vfdesk.subjects.photo.clinic.figures import explanations_text
from vfdesk.subjects.photo.inference.heatmaps import cell_shares_db, heatmaps
from vfdesk.subjects.photo.inference.occlusion import occlusion
from vfdesk.subjects.photo.training.cohort import read_photo_cohort
from vfdesk.subjects.photo.training.faithfulness import check_explanations


@pytest.fixture(scope="module")
def examined():
    return estimator("disc").examine(as_photograph(left_fundus()), Eye.LEFT)


def test_heatmaps_are_what_a_backward_pass_gives(examined):
    torch = pytest.importorskip("torch")
    from vfdesk.modelling.network.encoder import pooled_halves
    from vfdesk.modelling.torch_backend import TorchBackend

    model = examined.image_model
    (encoded,) = examined.encoded(model)
    cells = torch.tensor(encoded.cells[:, 0], requires_grad=True)
    upright, turned = TorchBackend.of(model.bundle, "cpu").network["head-disc"](pooled_halves(cells))
    field = (upright + turned[upside_down_order(model.target.grid)]) / 2
    for point in (0, 27, 50):
        shares = (torch.autograd.grad(field[point], cells, retain_graph=True)[0] * cells).sum(dim=1).detach()
        expected = (shares[0] + shares[1].flip(0)).numpy()
        assert cell_shares_db(model, encoded)[point] == pytest.approx(expected, abs=0.01)


def test_the_maps_of_a_mirrored_eye_are_mirrored(examined):
    mirrored = estimator("disc").examine(as_photograph(ImageOps.mirror(left_fundus())), Eye.RIGHT)
    left, right = heatmaps(examined).maps_db, heatmaps(mirrored).maps_db
    assert np.corrcoef(left.ravel(), right[..., ::-1].ravel())[0, 1] > 0.99


@pytest.mark.parametrize(
    ("eye", "right", "down", "angle_deg"),
    [(Eye.RIGHT, -1, 0, 0), (Eye.LEFT, 1, 0, 0), (Eye.LEFT, 0, -1, 90), (Eye.RIGHT, 1, 1, 225)],
)
def test_angles_run_from_temporal_through_superior_in_both_eyes(examined, eye, right, down, angle_deg):
    explanation = replace(heatmaps(examined), eye=eye)
    disc = explanation.canvas.from_photo(np.array([[examined.box.centre_x, examined.box.centre_y]]))[0]
    nearness = -np.linalg.norm(pixel_centres(128) - disc - 0.3 * np.array([right, down]), axis=2)
    found_deg = explanation.peak_angle_deg(np.exp(nearness))
    assert abs((found_deg - angle_deg + 180) % 360 - 180) < 2


def test_occlusion_reports_progress_and_agrees_with_the_heatmaps(examined):
    steps = []
    explanation = occlusion(examined, lambda done, total: steps.append(done / total))
    assert steps == sorted(steps) and len(steps) > 5
    assert np.corrcoef(explanation.maps_db.ravel(), heatmaps(examined).maps_db.ravel())[0, 1] > 0.5


def test_heatmaps_are_faithful(grape):
    checks = check_explanations(
        find_bundle("disc"), read_photo_cohort(grape / "cohort.csv").examples[::35], "cpu"
    )
    assert checks["masked_peak_db"] > 1.3 * checks["masked_in_disc_box_db"]
    assert abs(checks["shuffled_correlation"]) < 0.15
    assert f"peak, dB: {checks['masked_peak_db']:.2f} (" in explanations_text(checks)
