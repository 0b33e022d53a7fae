"""Transcribes short English recordings with Whisper, many at a time. Importing this needs the extra `whisper`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn import functional

from afr.acoustic.pretrained import LONGEST_STEPS, STEP, load_part
from afr.acoustic.whisper import _PROMPT, Whisper
from afr.errors import InputError

_LEAD, _TAIL = 10, 40  # steps of silence around the sound
_BATCH = 64
_TOKENS_PER_STEP, _SPARE_TOKENS = 0.14, 6  # Nobody speaks faster; more is repetition.
_RESTART = 4  # tokens
_LONGEST_SAMPLES = STEP * (LONGEST_STEPS - 2 * _LEAD - _TAIL)

Heads = tuple[torch.Tensor, torch.Tensor]  # keys and values, each (recordings, heads, places, width)


@dataclass(frozen=True)
class Transcript:
    text: str
    log_probability: float  # the mean of its tokens'; minus infinity if Whisper did not stop


_NOTHING = Transcript("", -np.inf)


class Transcriber(Whisper):
    """Encodes only as much sound as there is. Whisper then often starts again at the end, and is stopped there."""

    def __init__(self, name: str, device: str) -> None:
        if (kind := load_part(transformers.AutoConfig, name, []).model_type) != "whisper":
            raise InputError(f"{name}: is a {kind} model; give a Whisper")
        super().__init__(name, device)

    @torch.inference_mode()
    def transcribe(self, recordings: Sequence[np.ndarray]) -> list[Transcript]:
        """Decode recordings at 16 kHz greedily. One that is too long for Whisper's window gets no text."""
        fitting = [index for index, samples in enumerate(recordings) if len(samples) <= _LONGEST_SAMPLES]
        by_length = sorted(fitting, key=lambda index: len(recordings[index]))
        found: dict[int, Transcript] = {}
        for first in range(0, len(by_length), _BATCH):
            batch = by_length[first : first + _BATCH]
            length = len(recordings[batch[-1]]) + STEP * _TAIL
            # Few different lengths let PyTorch reuse its kernels.
            length = min(length + -length % (25 * STEP), _LONGEST_SAMPLES + STEP * _TAIL)
            memory = torch.cat([self._encode(recordings[index], length) for index in batch])
            found |= dict(zip(batch, self._decode(memory)))
        return [found.get(index, _NOTHING) for index in range(len(recordings))]

    def _encode(self, samples: np.ndarray, length: int) -> torch.Tensor:
        encoder = self._model.encoder
        padded = np.pad(samples, (0, length - len(samples)))
        return encoder.layer_norm(self._layers(padded, _LEAD, len(encoder.layers))[-1])

    def _decode(self, memory: torch.Tensor) -> list[Transcript]:
        decoder, token_of = self._model.decoder, self._tokenizer.convert_tokens_to_ids
        prompt, end = token_of(list(_PROMPT)), token_of("<|endoftext|>")
        vocabulary = decoder.embed_tokens.weight[: end + 1]  # The rest are Whisper's own marks, such as times.
        heard = [_keys_and_values(layer.encoder_attn, memory) for layer in decoder.layers]
        said = [_keys_and_values(layer.self_attn, memory[:, :0]) for layer in decoder.layers]
        tokens = torch.tensor([prompt] * len(memory), device=self._device)
        scores = torch.zeros(len(memory), 0, device=self._device)
        found, places = [_NOTHING] * len(memory), list(range(len(memory)))
        for _ in range(_SPARE_TOKENS + int(_TOKENS_PER_STEP * memory.shape[1])):
            best = functional.linear(self._next_states(tokens, said, heard), vocabulary).float().log_softmax(1).max(1)
            tokens, scores = torch.cat([tokens, best.indices[:, None]], 1), torch.cat([scores, best.values[:, None]], 1)
            for row, written in enumerate(tokens[:, len(prompt) :].tolist()):
                if found[places[row]] is _NOTHING and (length := self._finished_length(written, end)):
                    text = self._tokenizer.decode(written[:length], skip_special_tokens=True)
                    found[places[row]] = Transcript(" ".join(text.split()), scores[row, :length].mean().item())
            running = [row for row, place in enumerate(places) if found[place] is _NOTHING]
            if not running:
                break
            if len(running) <= 0.7 * len(places):  # Dropping rows means copying the rest.
                said, heard = ([(keys[running], values[running]) for keys, values in one] for one in (said, heard))
                tokens, scores, places = tokens[running], scores[running], [places[row] for row in running]
        return found

    def _finished_length(self, written: list[int], end: int) -> int:
        """Return how many tokens make the transcript, or 0 if it goes on."""
        if written[-1] == end:
            return len(written)
        before = written[:-_RESTART]
        restarts = before and written[-_RESTART:] == written[:_RESTART]
        return len(before) if restarts and self._tokenizer.decode(before).rstrip('"').endswith((".", "?", "!")) else 0

    def _next_states(self, tokens: torch.Tensor, said: list[Heads], heard: list[Heads]) -> torch.Tensor:
        """Run the decoder on the tokens that are not yet in `said`, and add them. Return the last one's state."""
        decoder, known = self._model.decoder, said[0][0].shape[2]
        states = decoder.embed_tokens(tokens[:, known:]) + decoder.embed_positions.weight[known : tokens.shape[1]]
        for number, layer in enumerate(decoder.layers):
            normal = layer.self_attn_layer_norm(states)
            keys, values = (torch.cat(pair, 2) for pair in zip(said[number], _keys_and_values(layer.self_attn, normal)))
            said[number] = keys, values
            states = states + _attend(layer.self_attn, normal, said[number], causal=not known)
            states = states + _attend(layer.encoder_attn, layer.encoder_attn_layer_norm(states), heard[number])
            states = states + layer.fc2(functional.gelu(layer.fc1(layer.final_layer_norm(states))))
        return decoder.layer_norm(states[:, -1])


def _heads(attention: Any, values: torch.Tensor) -> torch.Tensor:
    return values.unflatten(2, (attention.num_heads, -1)).transpose(1, 2).contiguous()


def _keys_and_values(attention: Any, states: torch.Tensor) -> Heads:
    return _heads(attention, attention.k_proj(states)), _heads(attention, attention.v_proj(states))


def _attend(attention: Any, states: torch.Tensor, to: Heads, causal: bool = False) -> torch.Tensor:
    mixed = functional.scaled_dot_product_attention(_heads(attention, attention.q_proj(states)), *to, is_causal=causal)
    return attention.out_proj(mixed.transpose(1, 2).flatten(2))
