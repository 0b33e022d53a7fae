"""What models from Hugging Face share. Importing this module needs the extra `whisper`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch.nn import functional

from afr.acoustic.encoder import LOADING, EncoderSettings
from afr.acoustic.hub import CONFIG, WEIGHTS, model_folder
from afr.acoustic.precision import has_bfloat16
from afr.errors import InputError

STEP = 320  # samples at 16 kHz
LONGEST_STEPS = 1500


def load_part(kind: Any, name: str, files: Sequence[str], **options: Any) -> Any:
    """Load one of transformers' classes from a model's `files`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = model_folder(name, [CONFIG, *files])
    try:
        with LOADING:
            return kind.from_pretrained(folder, local_files_only=True, trust_remote_code=False, **options)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{folder}: cannot be loaded ({cause}); delete it, and fetch {name} again") from None


class Pretrained(ABC):
    """A frozen recognizer, as a source of features and as a rescorer of words."""

    def __init__(self, kind: Any, name: str, device: str, tokenizer_files: Sequence[str]) -> None:
        self._name, self._device, self._tokenizer_files = name, device, tokenizer_files
        self._dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
        self._model = load_part(kind, name, [WEIGHTS], use_safetensors=True, dtype=self._dtype).to(device).eval()
        self._noise = np.random.default_rng(0).standard_normal(STEP * (LONGEST_STEPS + 1)).astype(np.float32)

    @cached_property
    def _tokenizer(self) -> Any:
        return load_part(transformers.AutoTokenizer, self._name, self._tokenizer_files)

    @abstractmethod
    def _layers(self, samples: np.ndarray, padding: int, depth: int) -> Sequence[torch.Tensor]:
        """Return the input and the first layers' outputs. Step `padding` + j is centred at 10 ms + 20 ms x j."""

    @abstractmethod
    def score_words(self, samples: np.ndarray, words: Sequence[str], internal_lm_weight: float) -> np.ndarray:
        """Return a log score for each spelling."""

    @torch.inference_mode()
    def features(self, samples: np.ndarray, settings: EncoderSettings) -> np.ndarray:
        """Return (20 ms steps, layers x width), each layer's step scaled to unit variance."""
        depth = self._model.config.num_hidden_layers
        if not settings.layers or not all(1 <= layer <= depth for layer in settings.layers):
            raise InputError(f"layers: {self._name} has the layers 1 to {depth}")
        padding, steps, pieces = int(np.clip(50 * settings.padding, 1, 250)), -(-len(samples) // STEP), []
        overlap = 50 if steps > LONGEST_STEPS - 2 * padding else 0
        size = LONGEST_STEPS - 2 * (padding + overlap)
        for first in range(0, steps, size):
            before = min(first, overlap)
            piece = samples[STEP * (first - before) : STEP * (first + size + overlap)]
            outputs = self._layers(piece, padding, max(settings.layers))
            own = slice(padding + before, padding + before + min(size, steps - first))
            pieces.append(torch.cat([_standardize(outputs[layer][0, own].float()) for layer in settings.layers], dim=1))
        return torch.cat(pieces).cpu().numpy()


def _standardize(values: torch.Tensor) -> torch.Tensor:
    """A few channels are huge; clipping them keeps the others apart in an 8-bit archive."""
    clipped = (values / values.abs().median(dim=1, keepdim=True).values).clamp(-8, 8)
    return functional.layer_norm(clipped, clipped.shape[1:])
