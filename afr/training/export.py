"""A trained trunk as ONNX, so that using it needs no PyTorch, and the way back."""

import io
import logging
import math
import re
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from afr.acoustic.cards import Architecture
from afr.adaptation.onnx_parameters import read_parameters
from afr.training.network import Trunk

_BLOCKS = (128, 64, 32)  # weights that share a scale
_INT8_ACTIVATIONS = 4  # MatMulNBits's code for them


def export_trunk(trunk: Trunk, inputs: int) -> bytes:
    """Return a graph from (1, frames, inputs) to (1, steps, width), with 8-bit matrices."""
    stream = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # This exporter is deprecated, but its successor takes 20 s.
        torch.onnx.export(
            trunk.eval(),
            (torch.zeros(1, 64, inputs),),
            stream,  # type: ignore[arg-type]
            input_names=["frames"],
            output_names=["hidden"],
            dynamic_axes={"frames": {1: "frames"}, "hidden": {1: "steps"}},
            opset_version=18,
            dynamo=False,
        )
    return _quantize(onnx.load_from_string(stream.getvalue()), trunk.architecture.width).SerializeToString()


def _quantize(model: onnx.ModelProto, width: int) -> onnx.ModelProto:
    """Use MatMulNBits, which scales each step's activations alone, so that no step depends on the rest of the file."""
    # Imported late, since it sets up logging unless the program already has.
    from onnxruntime.quantization import matmul_nbits_quantizer as nbits

    nbits.logger.setLevel(logging.WARNING)
    block = min(_BLOCKS, key=lambda size: math.ceil(width / size) * size)  # Padding costs both space and time.
    settings = nbits.DefaultWeightOnlyQuantConfig(block, is_symmetric=True, accuracy_level=_INT8_ACTIVATIONS, bits=8)
    quantizer = nbits.MatMulNBitsQuantizer(model, algo_config=settings)
    quantizer.process()
    return quantizer.model.model


def import_trunk(exported: bytes) -> Trunk:
    """Return the trunk that `export_trunk` was given, but for the rounding of its matrices and without dropout."""
    graph = onnx.load_from_string(exported).graph
    parameters = read_parameters(exported)
    inputs = graph.input[0].type.tensor_type.shape.dim[2].dim_value
    trunk = Trunk(inputs, _architecture(graph, parameters))
    unpadded = {name: parameters[name][..., : own.shape[-1]] for name, own in trunk.state_dict().items()}
    trunk.load_state_dict({name: torch.tensor(values) for name, values in unpadded.items()})
    return trunk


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
