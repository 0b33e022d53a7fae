"""Runs a wav2vec 2.0 model that writes letters."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from torch.nn import functional

from afr.acoustic.pretrained import LONGEST_STEPS, STEP, Pretrained

_OVERHANG = 40  # samples that a step's window reaches beyond each of its edges
_WORD_PADDING = 15  # steps
_LOWEST = -99.0  # for a spelling with more letters than the sound has steps


class Wav2Vec(Pretrained):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(transformers.Wav2Vec2ForCTC, name, device, ["vocab.json", "tokenizer_config.json"])

    def _sound(self, samples: np.ndarray, padding: int) -> torch.Tensor:
        edge = STEP * padding + _OVERHANG
        sound = np.pad((samples - samples.mean()) / max(samples.std(), 1e-5), (edge, edge + -len(samples) % STEP))
        sound += 0.003 * self._noise[: len(sound)]
        return torch.tensor(sound / sound.std(), dtype=self._dtype, device=self._device)[None]

    def _layers(self, samples: np.ndarray, padding: int, depth: int) -> Sequence[torch.Tensor]:
        return self._model.wav2vec2(self._sound(samples, padding), output_hidden_states=True).hidden_states

    @torch.inference_mode()
    def score_words(self, samples: np.ndarray, words: Sequence[str], internal_lm_weight: float) -> np.ndarray:
        """The model has no decoder that could tell how familiar a word is."""
        sound = self._sound(samples[: STEP * (LONGEST_STEPS - 2 * _WORD_PADDING)], _WORD_PADDING)
        steps = self._model(sound).logits.float().log_softmax(dim=2).transpose(0, 1).expand(-1, len(words), -1).cpu()
        ending = self._tokenizer.word_delimiter_token_id
        spellings = [torch.tensor([*own, ending]) for own in self._tokenizer([w.upper() for w in words]).input_ids]
        heard, spelt = torch.full((len(words),), len(steps)), torch.tensor([len(own) for own in spellings])
        losses = functional.ctc_loss(steps, torch.cat(spellings), heard, spelt, self._tokenizer.pad_token_id, "none")
        return (-losses).clamp(min=_LOWEST).numpy()
