"""Runs Whisper on as much sound as there is, not on the 30 s that its library pads everything to."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from torch.nn import functional

from afr.acoustic.pretrained import LONGEST_STEPS, STEP, Pretrained, load_part

_WORD_PADDING = 50  # steps
_PROMPT = ("<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>")


class Whisper(Pretrained):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(transformers.WhisperModel, name, device, ["tokenizer.json", "tokenizer_config.json"])
        filters = load_part(transformers.WhisperFeatureExtractor, name, ["preprocessor_config.json"]).mel_filters
        self._filters = torch.tensor(filters.T, dtype=torch.float32)

    def _layers(self, samples: np.ndarray, padding: int, depth: int) -> list[torch.Tensor]:
        encoder = self._model.encoder
        level = samples * np.float32(0.5 / max(np.abs(samples).max(), 1e-4))
        sound = 1e-4 * self._noise[: STEP * (2 * padding + -(-len(samples) // STEP))]
        sound[STEP * padding - STEP // 2 :][: len(samples)] += level
        power = torch.stft(torch.from_numpy(sound), 400, 160, window=torch.hann_window(400), return_complex=True)
        decades = (self._filters @ power[:, :-1].abs() ** 2).clamp(min=1e-10).log10()
        mels = ((decades.clamp(min=decades.max() - 8) + 4) / 4)[None].to(self._device, self._dtype)
        steps = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(mels)))).mT
        outputs = [steps + encoder.embed_positions.weight[: steps.shape[1]]]
        for layer in encoder.layers[:depth]:
            outputs.append(layer(outputs[-1], None))
        return outputs

    @torch.inference_mode()
    def score_words(self, samples: np.ndarray, words: Sequence[str], internal_lm_weight: float) -> np.ndarray:
        """A word's familiarity is its log probability when the decoder is given nothing to hear."""
        encoder, kept = self._model.encoder, samples[: STEP * (LONGEST_STEPS - 2 * _WORD_PADDING)]
        memory = encoder.layer_norm(self._layers(kept, _WORD_PADDING, len(encoder.layers))[-1])
        scores = self._word_log_probabilities(memory, words)
        if internal_lm_weight:
            scores -= internal_lm_weight * self._word_log_probabilities(0 * memory[:, :1], words)
        return scores

    def _word_log_probabilities(self, memory: torch.Tensor, words: Sequence[str]) -> np.ndarray:
        """Return the log probability that Whisper writes each word, capitalized or not, and then stops or pauses."""
        decoder, token_of = self._model.decoder, self._tokenizer.convert_tokens_to_ids
        prompt, endings = token_of(list(_PROMPT)), token_of([".", "!", "?", ",", "<|endoftext|>"])
        forms = [" " + form for word in words for form in (word.lower(), word.capitalize())]
        # All spellings go through the decoder at once as a tree, in which a token sees only its ancestors.
        spellings = [tuple(prompt + tokens) for tokens in self._tokenizer(forms, add_special_tokens=False).input_ids]
        nodes = list(dict.fromkeys(tokens[:end] for tokens in spellings for end in range(1, len(tokens) + 1)))
        sees = torch.tensor([[node[: len(other)] == other for other in nodes] for node in nodes], device=self._device)
        tokens, places = torch.tensor([[node[-1], len(node) - 1] for node in nodes], device=self._device).T
        states = (decoder.embed_tokens(tokens) + decoder.embed_positions.weight[places])[None]
        hidden_from = torch.zeros(sees.shape, dtype=self._dtype, device=self._device).masked_fill(~sees, -torch.inf)
        for layer in decoder.layers:
            states = layer(states, hidden_from[None, None], memory, use_cache=False)
        following = (decoder.layer_norm(states[0]) @ decoder.embed_tokens.weight.T).float().log_softmax(dim=1).cpu()
        row = {node: index for index, node in enumerate(nodes)}
        totals = [
            following[row[tokens], endings].logsumexp(0)
            + sum(following[row[tokens[:end]], tokens[end]] for end in range(len(prompt), len(tokens)))
            for tokens in spellings
        ]
        return torch.stack(totals).view(len(words), 2).logsumexp(1).numpy()
