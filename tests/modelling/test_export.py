"""Newly written graphs, against torch. The released bundles' graphs say nothing of today's exporter."""

import numpy as np
import pytest

from vfdesk.modelling.architecture import Architecture
from vfdesk.modelling.graphs import check_graph
from vfdesk.modelling.serving import RELEASED
from vfdesk.subjects.photo.card import DISC

pytest.importorskip("torch", reason="training is not installed")
import onnx
import onnxruntime
import torch

from vfdesk.modelling.network.network import Network
from vfdesk.modelling.torch_backend import TorchBackend
from vfdesk.modelling.training import export


def check_export(network, part, folder):
    weights = export.save_weights(network, part, folder)
    export.save_graph(network, part, weights)
    graph = weights.with_suffix(".onnx")
    check_graph(graph, weights)
    written = onnx.load(graph, load_external_data=False).graph
    # ONNX Runtime merges a convolution with its batch norm only if its filter and bias are constants.
    assert all(name.endswith(":float") for n in written.node if n.op_type == "Conv" for name in n.input[1:])
    tensors = written.initializer
    assert tensors and all(tensor.external_data and not tensor.raw_data for tensor in tensors)
    assert b".py" not in graph.read_bytes()  # no path of this computer
    session = onnxruntime.InferenceSession(graph)
    for cases in (1, 3):
        inputs = [torch.rand(cases, *example.shape[1:]) for example in network.example_inputs(part)]
        (found,) = session.run(None, {f"input{place}": each.numpy() for place, each in enumerate(inputs)})
        expected = network[part](*inputs).detach().numpy()
        assert found.shape == expected.shape
        assert np.abs(found - expected).max() <= 1e-3 * np.abs(expected).max()
    return graph.stat().st_size / weights.stat().st_size


@pytest.mark.parametrize("backbone", ["resnet-50", "densenet-121", "mobilenet-v3"])
def test_the_papers_backbones_run_from_a_bundle(backbone, tmp_path):
    network = Network(Architecture("field", backbone, (DISC,), 59))
    network["encoder-disc"](torch.randn(3, 3, 128, 128))  # gives the batch norms statistics
    export.round_to_half(network)
    assert check_export(network, "encoder-disc", tmp_path) < 0.1


@pytest.mark.parametrize(
    ("model", "part"),
    [("disc", "novelty-disc"), ("history", "history"), ("future", "future"), ("finder", "eye")],
)
def test_a_trained_part_gives_the_same_answers_from_a_new_graph(model, part, tmp_path):
    check_export(TorchBackend.of(RELEASED.find(model), "cpu").network, part, tmp_path)


def test_parts_that_differ_only_in_their_weights_or_in_one_operation_keep_their_own_answers(tmp_path):
    views = RELEASED.find("acuity-simulated").card.architecture.views
    for fusion in ("average", "average", "maximum"):
        network = Network(Architecture("acuity", "tiny", views, fusion=fusion, frame_fusion=fusion))
        torch.nn.init.normal_(network["head"].weight)
        export.round_to_half(network)
        check_export(network, "head", tmp_path)
