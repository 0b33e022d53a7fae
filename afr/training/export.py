"""A trained trunk as ONNX, so that using it needs no PyTorch, and the way back."""

import io
import math
import re
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from afr.acoustic.cards import Architecture
from afr.training.network import Trunk

_BLOCKS = (128, 64, 32)  # weights that share a scale
_ZERO = 128  # the byte that stands for a weight of 0


def export_trunk(trunk: Trunk, inputs: int) -> bytes:
    """Return a graph from (1, frames, inputs) to (1, steps, width), with 8-bit matrices."""
    stream = io.BytesIO()
    names = {"input_names": ["frames"], "output_names": ["hidden"]}
    with warnings.catch_warnings(action="ignore"):  # This exporter is deprecated, but its successor takes 20 s.
        axes = {"frames": {1: "frames"}, "hidden": {1: "steps"}}
        example = (torch.zeros(1, 64, inputs),)
        torch.onnx.export(trunk.eval(), example, stream, dynamo=False, opset_version=18, dynamic_axes=axes, **names)  # type: ignore[arg-type]
    model = onnx.load_from_string(stream.getvalue())
    _quantize(model.graph)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model.SerializeToString()


def _quantize(graph: onnx.GraphProto) -> None:
    """Use MatMulNBits, which scales each step's activations alone, so that no step depends on the rest of the file."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type != "MatMul" or node.input[1] not in weights:
            continue
        tensor = weights[node.input[1]]
        matrix = numpy_helper.to_array(tensor)
        depth, width = matrix.shape
        padding = {size: math.ceil(depth / size) * size - depth for size in _BLOCKS}
        block = min(_BLOCKS, key=padding.__getitem__)  # Padding costs both space and time.
        blocks = np.pad(matrix.T, ((0, 0), (0, padding[block]))).reshape(width, -1, block)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        levels = np.rint(blocks / scales[..., None]) + _ZERO
        tensor.CopyFrom(numpy_helper.from_array(levels.astype(np.uint8), tensor.name))
        graph.initializer.append(numpy_helper.from_array(scales.astype(np.float32).ravel(), f"{tensor.name}_scales"))
        shape = {"K": depth, "N": width, "bits": 8, "block_size": block, "accuracy_level": 4}
        inputs = [*node.input, f"{tensor.name}_scales"]
        node.CopyFrom(helper.make_node("MatMulNBits", inputs, node.output, node.name, domain="com.microsoft", **shape))


def import_trunk(exported: bytes) -> Trunk:
    """Return the trunk that `export_trunk` was given, but for the rounding of its matrices and without dropout."""
    graph = onnx.load_from_string(exported).graph
    parameters = _parameters(graph)
    inputs = graph.input[0].type.tensor_type.shape.dim[2].dim_value
    trunk = Trunk(inputs, _architecture(graph, parameters))
    trunk.load_state_dict({name: torch.tensor(parameters[name]) for name in trunk.state_dict()})
    return trunk


def _parameters(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """Return a graph's arrays as floats, under PyTorch's names."""
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in arrays:  # Equal parameters are stored once.
            arrays[node.output[0]] = arrays[node.input[0]]
        elif node.op_type == "MatMulNBits":
            levels, scales = arrays[node.input[1]], arrays[node.input[2]]
            blocks = (levels.astype(np.float32) - _ZERO) * scales.reshape(len(levels), -1, 1)
            depth = helper.get_node_attr_value(node, "K")
            # The exporter drops a matrix's name, but names its node as in /blocks/blocks.0/out/MatMul.
            module = node.name.removeprefix("/blocks").removesuffix("/MatMul").strip("/").replace("/", ".")
            arrays[f"{module}.weight"] = blocks.reshape(len(levels), -1)[:, :depth]
    return arrays


def _architecture(graph: onnx.GraphProto, parameters: dict[str, np.ndarray]) -> Architecture:
    def count(pattern: str) -> int:
        return sum(bool(re.fullmatch(pattern, name)) for name in parameters)

    # A dilated block pads by (0, 0, dilation, dilation), its only constant of four numbers.
    constants = [
        numpy_helper.to_array(helper.get_node_attr_value(node, "value"))
        for node in graph.node
        if node.op_type == "Constant" and node.name.startswith("/blocks/")
    ]
    return Architecture(
        width=len(parameters["project.bias"]),
        dilations=tuple(int(values[-1]) for values in constants if values.shape == (4,)),
        channels=len(parameters.get("spectral.0.bias", ())),
        spectral_blocks=count(r"spectral\.\d+\.mix\.bias"),
        gated_blocks=count(r"blocks\.\d+\.gates\.bias"),
    )
