"""Writes a network's parts: weights in half precision, and ONNX graphs that point into those same files."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from safetensors.torch import save_file

from vfdesk.modelling.network.network import Network
from vfdesk.modelling.training.weight_file import tensor_places

_OPSET = 17


def round_to_half(network: Network) -> None:
    """What is scored is then exactly what is stored."""
    network.half().float()


def save_weights(network: Network, part: str, folder: Path) -> Path:
    path = folder / f"{part}.safetensors"
    weights = network[part].state_dict()
    save_file(
        {k: (v.half() if v.is_floating_point() else v).cpu().contiguous() for k, v in weights.items()}, path
    )
    return path


def save_graph(network: Network, part: str, weights: Path) -> None:
    model, places = _traced(network, part), tensor_places(weights)
    casts = []
    for tensor in model.graph.initializer:
        place = places[tensor.name]
        casts.append(
            onnx.helper.make_node("Cast", [f"{tensor.name}:half"], [tensor.name], to=onnx.TensorProto.FLOAT)
        )
        tensor.name += ":half"
        tensor.ClearField("raw_data")
        tensor.data_type, tensor.data_location = onnx.TensorProto.FLOAT16, onnx.TensorProto.EXTERNAL
        where = {"location": weights.name, "offset": place.start, "length": place.end - place.start}
        for key, value in where.items():
            tensor.external_data.add(key=key, value=str(value))
    nodes = [*casts, *model.graph.node]
    for node in nodes:
        node.ClearField("doc_string")  # would hold the paths of this computer
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    weights.with_suffix(".onnx").write_bytes(model.SerializeToString())


def _traced(network: Network, part: str) -> onnx.ModelProto:
    inputs, buffer = network.example_inputs(part), io.BytesIO()
    names = [f"input{place}" for place in range(len(inputs))]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network[part].cpu().eval(),
            inputs,
            buffer,  # type: ignore[arg-type]
            input_names=names,
            output_names=["output"],
            dynamic_axes={name: {0: "cases"} for name in (*names, "output")},
            opset_version=_OPSET,
            do_constant_folding=False,  # folding would make tensors that the weights file does not hold
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())
