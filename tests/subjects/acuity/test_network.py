"""The fusions, the 3D variant, Grad-CAM and the intervals, each against a plain calculation."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from vfdesk.errors import RefusalError
from vfdesk.imaging.views import View
from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.bundle import find_bundle
from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training.starting_weights import StartingWeights
from vfdesk.subjects.acuity.card import FUSIONS
from vfdesk.subjects.acuity.inference.forward import AcuityForward
from vfdesk.subjects.acuity.inference.views import chosen_frames, repeated_frames
from vfdesk.subjects.acuity.network import InputFusion
from vfdesk.subjects.acuity.training.calibrate import fit_interval
from vfdesk.subjects.acuity.training.task import acuity_sources


def forward_of(fusion="average", frame_fusion="average", backbone="tiny", inputs=("macula", "image")):
    torch.manual_seed(0)
    views = tuple(View(name, 32, None) for name in inputs)
    architecture = Architecture("acuity", backbone, views, fusion=fusion, frame_fusion=frame_fusion)
    network = Network(architecture)
    torch.nn.init.normal_(network["head"].weight, std=0.1)
    network["head"].median_letters.fill_(50)
    return AcuityForward(TorchBackend(network), architecture)


def cells(frames, seed):
    return np.random.default_rng(seed).random((frames, 48, 2, 3), dtype=np.float32)


@given(st.integers(1, 400))
def test_frames_are_distinct_span_the_scan_and_include_its_middle(count):
    frames = chosen_frames(count)
    assert len(set(frames)) == min(count, 12) and count // 2 in frames
    assert 0 <= frames[0] <= count / 12 and count * 10 / 12 - 1 <= frames[-1] < count
    assert set(repeated_frames(len(frames), 12)) == set(range(len(frames)))


def test_average_and_maximum_take_only_what_is_present():
    features, present = torch.tensor([[1.0, -8], [3, -2], [9, 9]]), torch.tensor([[1.0], [1], [0]])
    assert InputFusion("average", 3, 2)(features, present).tolist() == [2, -5]
    assert InputFusion("maximum", 3, 2)(features, present).tolist() == [3, -2]


@pytest.mark.parametrize("fusion", FUSIONS)
def test_a_subsets_estimate_owes_nothing_to_the_other_inputs(fusion):
    forward = forward_of(fusion, fusion)
    alone = forward.letters({"macula": cells(5, 0)})
    both, other = (forward.letters({"macula": cells(5, 0), "image": 3 * cells(1, seed)}) for seed in (1, 2))
    assert np.isnan(alone[1:]).all()
    assert alone[0] == pytest.approx(both[0]) and both[2] != pytest.approx(other[2])


@pytest.mark.parametrize("fusion", FUSIONS)
def test_grad_cam_is_what_a_backward_pass_gives(fusion):
    forward, own = forward_of(fusion, fusion), {"macula": cells(5, 0), "image": cells(1, 1)}
    scan, photo = (torch.tensor(each, requires_grad=True) for each in own.values())
    head = forward.backend.network["head"]
    head(scan.mean((2, 3))[repeated_frames(5, 12)][None], photo.mean((2, 3))[None])[0, 2].backward()
    for name, tensor in (("macula", scan), ("image", photo)):
        expected = (tensor.grad.mean((2, 3), keepdim=True) * tensor).sum(1).detach().numpy()
        shares = forward.grad_cam(own, ("macula", "image"), name)
        assert np.abs(shares - expected).max() < 0.06 * np.abs(expected).max()


def test_the_3d_variant_starts_as_the_flat_network_and_then_sees_neighbouring_frames():
    views = np.random.default_rng(0).integers(0, 255, (12, 32, 32, 1), dtype=np.uint8)
    flat, deep = (forward_of(frame_fusion=name, inputs=["macula"]) for name in ("average", "3d"))
    assert deep.cells("macula", views) == pytest.approx(flat.cells("macula", views), abs=1e-5)
    torch.nn.init.normal_(deep.backend.network["encoder-macula"].layers[0].weight)
    swapped = views[[*range(6), 11, 7, 8, 9, 10, 6]]
    changes = np.abs(deep.cells("macula", views) - deep.cells("macula", swapped)).max(axis=(1, 2, 3))
    assert changes[4] < 1e-5 < changes[5]


def test_the_papers_backbone_can_be_made_3d():
    views = (View("disc", 224, None),)
    with torch.device("meta"):
        network = Network(Architecture("acuity", "resnet-50", views, fusion="average", frame_fusion="3d"))
        assert network["encoder-disc"](torch.empty(1, 12, 1, 224, 224)).shape == (1, 12, 2048, 7, 7)


def test_intervals_hold_nine_in_ten_in_poor_and_in_good_vision():
    rng = np.random.default_rng(0)
    letters = rng.uniform(35, 80, 6000)
    measured = letters + rng.normal(0, 1, 6000) * (90 - letters) / 5
    low, high = fit_interval(letters[:2000], measured[:2000]).bounds(letters)
    inside = ((low <= measured) & (measured <= high))[2000:]
    for half in (letters[2000:] < 55, letters[2000:] >= 55):
        assert 0.87 < inside[half].mean() < 0.93


def test_offline_every_encoder_can_start_from_a_released_model_of_photographs():
    views, released = tuple(View(name, 32, None) for name in ("macula", "image")), find_bundle("surround")
    own = Architecture("acuity", "mobilenet-v3", views, fusion="average", frame_fusion="average")
    sources = acuity_sources(own, [released])
    encoder = StartingWeights((released,)).network(own, sources, None)["encoder-macula"]
    stored = load_file(released.verified("encoder-surround.safetensors"))
    assert encoder.backbone.conv_stem.weight.equal(stored["backbone.conv_stem.weight"].float())
    with pytest.raises(RefusalError, match="no encoder that fits"):
        acuity_sources(replace(own, backbone="resnet-50"), [released])
