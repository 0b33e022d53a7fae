"""CUDA graphs, for loops of operations so small that launching each takes longer than doing it."""

from collections.abc import Callable

import torch

Tensors = tuple[torch.Tensor, ...]


class Replayed:
    """Calls a function of one tensor. On a GPU its kernels are recorded once for each shape, and then replayed.

    The function must launch the same kernels whatever the tensor's values.
    """

    def __init__(self, function: Callable[[torch.Tensor], Tensors]) -> None:
        self._function = function
        self._recorded: dict[torch.Size, tuple[torch.cuda.CUDAGraph, torch.Tensor, Tensors]] = {}

    def __call__(self, values: torch.Tensor) -> Tensors:
        if not values.is_cuda:
            return self._function(values)
        if values.shape not in self._recorded:
            self._recorded[values.shape] = self._record(values.clone())
        graph, inputs, outputs = self._recorded[values.shape]
        inputs.copy_(values)
        graph.replay()
        return tuple(output.clone() for output in outputs)

    def _record(self, inputs: torch.Tensor) -> tuple[torch.cuda.CUDAGraph, torch.Tensor, Tensors]:
        self._function(inputs)  # Kernels cannot be loaded while recording.
        graph = torch.cuda.CUDAGraph()
        # The graphs share their working memory, which is safe as their outputs are copied at once.
        pool = next((earlier.pool() for earlier, _, _ in self._recorded.values()), None)
        with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):  # Other threads may be loading batches.
            outputs = self._function(inputs)
        return graph, inputs, outputs
