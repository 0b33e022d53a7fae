"""The parameters inside an exported trunk, read and replaced in place. A plain install lacks the package `onnx`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

Parameters = dict[str, np.ndarray]
# The numbers of the fields in onnx.proto
_GRAPH = 7
_NODE, _INITIALIZER = 1, 5
_INPUT, _OUTPUT, _NODE_NAME, _OPERATOR = 1, 2, 3, 4
_DIMENSIONS, _DATA_TYPE, _TENSOR_NAME, _RAW_DATA = 1, 2, 8, 9
_DATA_TYPES = {1: "<f4", 2: "u1"}
_VARINT, _FIXED_SIZES = 0, {1: 8, 5: 4}  # Protocol Buffers' wire types; any other is bytes after their length
_ZERO = 128  # the byte that stands for a weight of 0


def _varint(message: memoryview, place: int) -> tuple[int, int]:
    """Return the number at a place, and the place after it."""
    value = shift = 0
    while message[place] & 0x80:
        value, shift, place = value | (message[place] & 0x7F) << shift, shift + 7, place + 1
    return value | message[place] << shift, place + 1


def _fields(message: memoryview) -> dict[int, list[Any]]:
    """Return the values of each field of a Protocol Buffers message: numbers, or views of its bytes."""
    fields, place = defaultdict(list), 0
    while place < len(message):
        key, place = _varint(message, place)
        number, wire_type = divmod(key, 8)
        value, place = (_FIXED_SIZES[wire_type], place) if wire_type in _FIXED_SIZES else _varint(message, place)
        fields[number].append(value if wire_type == _VARINT else message[place : place + value])
        place += 0 if wire_type == _VARINT else value
    return fields


def _stored(exported: bytearray) -> tuple[Parameters, dict[str, tuple[np.ndarray, np.ndarray]]]:
    """Return views of the float arrays, and of each matrix's 8-bit levels and scales, under PyTorch's names."""
    graph, arrays, matrices = _fields(_fields(memoryview(exported))[_GRAPH][0]), {}, {}
    for tensor in map(_fields, graph[_INITIALIZER]):
        if data_type := _DATA_TYPES.get(tensor[_DATA_TYPE][0]):
            values = np.frombuffer(tensor[_RAW_DATA][0], data_type)
            arrays[str(tensor[_TENSOR_NAME][0], "utf-8")] = values.reshape(tensor[_DIMENSIONS])
    for node in map(_fields, graph[_NODE]):
        inputs = [str(name, "utf-8") for name in node[_INPUT]]
        if node[_OPERATOR] == [b"Identity"] and inputs[0] in arrays:  # Equal parameters are stored once.
            arrays[str(node[_OUTPUT][0], "utf-8")] = arrays[inputs[0]]
        elif node[_OPERATOR] == [b"MatMulNBits"]:
            # The exporter drops a matrix's name, but names its node as in /blocks/blocks.0/out/MatMul.
            path, _ = str(node[_NODE_NAME][0], "utf-8").removeprefix("/blocks").rsplit("/", 1)
            levels, scales = arrays.pop(inputs[1]), arrays.pop(inputs[2])
            matrices[f"{path.strip('/').replace('/', '.')}.weight"] = levels, scales.reshape(len(levels), -1, 1)
    return arrays, matrices


def read_parameters(exported: bytes) -> Parameters:
    """Return a trunk's arrays as floats. A matrix's columns are padded with zeros to a whole number of blocks."""
    arrays, matrices = _stored(bytearray(exported))
    parameters = {name: array.copy() for name, array in arrays.items()}
    for name, (levels, scales) in matrices.items():
        parameters[name] = ((levels.astype(np.float32) - _ZERO) * scales).reshape(len(levels), -1)
    return parameters


def with_parameters(exported: bytes, parameters: Mapping[str, np.ndarray]) -> bytes:
    """Return the same graph with other values for all that `read_parameters` found in it."""
    changed = bytearray(exported)
    arrays, matrices = _stored(changed)
    for name, array in arrays.items():
        array[...] = parameters[name]
    for name, (levels, scales) in matrices.items():
        blocks = parameters[name].reshape(levels.shape)
        scales[...] = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / (_ZERO - 1)
        levels[...] = np.rint(blocks / scales) + _ZERO
    return bytes(changed)
