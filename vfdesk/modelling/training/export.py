"""Writes a network's parts: weights in half precision, and ONNX graphs that point into those same files."""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnxscript import ir
from onnxscript.optimizer import remove_unused_nodes
from safetensors.torch import save_file

from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.weight_file import tensor_places

_OPSET = 20  # ONNX Runtime 1.20 reads it, and it is the first with a GELU, which runs faster than its formula
_WEIGHT_SUFFIX = ":float"

# Keyed by the traced program's text. Converting takes seconds, and many parts differ only in their weights.
_converted: dict[str, bytes] = {}


def round_to_half(network: Network) -> None:
    """Rounds the weights as saving does, so that what is scored is exactly what is stored."""
    network.half().float()


def save_weights(network: Network, part: str, folder: Path) -> Path:
    path = folder / f"{part}.safetensors"
    weights = network[part].state_dict()
    save_file(
        {k: (v.half() if v.is_floating_point() else v).cpu().contiguous() for k, v in weights.items()}, path
    )
    return path


def save_graph(network: Network, part: str, weights: Path) -> None:
    """Writes a part's graph beside its weights. Each weight becomes a cast of its bytes in that file."""
    model, places = _exported(network, part), tensor_places(weights)
    casts = []
    for tensor in model.graph.initializer:
        name = tensor.name.removesuffix(_WEIGHT_SUFFIX)
        place, stored = places[name], f"{name}:half"
        casts.append(onnx.helper.make_node("Cast", [stored], [tensor.name], to=onnx.TensorProto.FLOAT))
        tensor.name = stored
        tensor.data_type, tensor.data_location = onnx.TensorProto.FLOAT16, onnx.TensorProto.EXTERNAL
        where = {"location": weights.name, "offset": place.start, "length": place.end - place.start}
        for key, value in where.items():
            tensor.external_data.add(key=key, value=str(value))
    nodes = [*casts, *model.graph.node]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    weights.with_suffix(".onnx").write_bytes(model.SerializeToString())


def _exported(network: Network, part: str) -> onnx.ModelProto:
    """Gives a part's graph for any number of cases, without the weights' values."""
    inputs, shapes = network.example_inputs(part), torch.export.ShapesCollection()
    for tensor in inputs:
        shapes[tensor] = {0: torch.export.Dim.DYNAMIC}
    traced = torch.export.export(network[part].cpu().eval(), inputs, dynamic_shapes=shapes)
    if (text := str(traced)) not in _converted:
        _converted[text] = _to_onnx(traced, len(inputs)).SerializeToString()
    return onnx.load_from_string(_converted[text])


def _to_onnx(traced: torch.export.ExportedProgram, inputs: int) -> onnx.ModelProto:
    """Converts a traced part. A weight's name is its key in the state dict, then `_WEIGHT_SUFFIX`."""
    program = torch.onnx.export(
        traced,
        input_names=[f"input{place}" for place in range(inputs)],
        output_names=["output"],
        opset_version=_OPSET,
        optimize=False,  # it would fold weights into tensors that the weights file does not hold
        verbose=False,
    )
    assert program is not None
    _drop_zero_biases(program.model)
    # The exporter names a result after its operation, so a weight called "mean" would clash with one.
    for weight in list(program.model.graph.initializers.values()):
        weight.name = f"{weight.name}{_WEIGHT_SUFFIX}"
    model = program.model_proto
    graph = model.graph
    del graph.value_info[:]
    for tensor in graph.initializer:
        tensor.ClearField("raw_data")
    # The exporter's notes would hold the paths of this computer.
    entries: list[Any] = [model, graph, *graph.node, *graph.initializer, *graph.input, *graph.output]
    for entry in entries:
        entry.ClearField("metadata_props")
        entry.ClearField("doc_string")
    return model


def _drop_zero_biases(model: ir.Model) -> None:
    """Removes the zeros that the exporter computes for a convolution without a bias.

    They stop ONNX Runtime from merging it with its batch norm, which makes an encoder three times as slow.
    For a 3D convolution they also have the wrong shape (onnxscript 0.7).
    """
    for node in model.graph:
        bias = node.inputs[2] if node.op_type == "Conv" and len(node.inputs) > 2 else None
        # A real bias is a weight, which no node computes.
        if bias is not None and (source := bias.producer()) is not None and source.op_type == "Expand":
            node.replace_input_with(2, None)
    remove_unused_nodes(model)
