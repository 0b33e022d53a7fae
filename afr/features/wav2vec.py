"""Scores spellings with a wav2vec 2.0 model that writes letters."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from torch.nn import functional

from afr.features.pretrained import load_model, load_part

_PADDING = 4800  # samples of faint noise at each end
_LONGEST = 30 * 16000
_LOWEST = -99.0  # for a spelling with more letters than the sound has steps


class Wav2Vec:
    def __init__(self, name: str) -> None:
        self._model = load_model(transformers.Wav2Vec2ForCTC, name, "cpu")
        self._tokeniser = load_part(transformers.AutoTokenizer, name)
        self._noise = np.random.default_rng(0).normal(0, 0.003, _LONGEST + 2 * _PADDING).astype(np.float32)

    @torch.inference_mode()
    def score_words(self, samples: np.ndarray, words: Sequence[str], familiarity_cost: float) -> np.ndarray:
        """Return each spelling's log probability. The model has no decoder that could tell how familiar a word is."""
        sound = np.pad(samples[:_LONGEST] / max(samples.std(), 1e-5), _PADDING)
        sound += self._noise[: len(sound)]
        logits = self._model(torch.tensor(sound / sound.std(), dtype=self._model.dtype)[None]).logits
        steps = logits.float().log_softmax(dim=2).transpose(0, 1).expand(-1, len(words), -1)
        ending = self._tokeniser.word_delimiter_token_id
        spellings = [torch.tensor([*own, ending]) for own in self._tokeniser([w.upper() for w in words]).input_ids]
        sizes = [len(steps)] * len(words), [len(own) for own in spellings]
        losses = functional.ctc_loss(steps, torch.cat(spellings), *sizes, self._tokeniser.pad_token_id, "none")  # type: ignore[arg-type]
        return (-losses).clamp(min=_LOWEST).numpy()
