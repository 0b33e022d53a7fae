"""A trained trunk as ONNX, so that using it needs no PyTorch."""

import io
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from afr.training.network import Trunk

_BLOCKS = (128, 64, 32)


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
        block = min(_BLOCKS, key=lambda size: -depth % size)  # Padding costs both space and time.
        blocks = np.pad(matrix.T, ((0, 0), (0, -depth % block))).reshape(width, -1, block)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        tensor.CopyFrom(
            numpy_helper.from_array((np.rint(blocks / scales[..., None]) + 128).astype(np.uint8), tensor.name)
        )
        graph.initializer.append(numpy_helper.from_array(scales.astype(np.float32).ravel(), f"{tensor.name}_scales"))
        shape = {"K": depth, "N": width, "bits": 8, "block_size": block, "accuracy_level": 4}
        inputs = [*node.input, f"{tensor.name}_scales"]
        node.CopyFrom(helper.make_node("MatMulNBits", inputs, node.output, node.name, domain="com.microsoft", **shape))
