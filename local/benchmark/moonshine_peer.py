"""Moonshine tiny held to a list, for the Python of its own environment. It answers as afr_peer.py does.

It runs the weights in the package moonshine-voice with onnxruntime, since that package's own search takes no list.

usage: PYTHON local/benchmark/moonshine_peer.py
"""

import importlib.util
import json
import os
import sys
import wave
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

_RATE, _START, _END = 16000, 1, 2
_BEAM, _MOST_TOKENS = 8, 10
_MARGIN = 0.25  # seconds of silence at each end
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def read_pieces(content: bytes) -> list[str]:
    """Return the tokens' texts in lower case. Each follows its length, of which a byte holds seven bits."""
    pieces, place = [], 0
    while place < len(content):
        length, place = content[place], place + 1
        if length >= 128:
            length, place = length - 128 + 128 * content[place], place + 1
        pieces.append(content[place : place + length].decode(errors="replace").replace("▁", " ").lower())
        place += length
    return pieces


class Spellings:
    """The ways to write each word of a list: in any letter case and any tokens, with a final mark or none."""

    def __init__(self, words: set[str], pieces: list[str]) -> None:
        forms = {word: word for word in words} | {str(n): word for n, word in enumerate(_DIGITS) if word in words}
        self.word_of = {f" {form}{mark}": word for form, word in forms.items() for mark in ("", ".", "?", "!", ",")}
        tokens = defaultdict(list)
        for token, piece in enumerate(pieces):
            tokens[piece].append(token)
        self.following: dict[str, set[int]] = defaultdict(set)
        for text in self.word_of:
            for first in range(len(text)):
                for end in range(first + 1, len(text) + 1):
                    self.following[text[:first]].update(tokens.get(text[first:end], ()))


def _samples(path: str) -> np.ndarray:
    with wave.open(path) as audio:
        rate, samples = audio.getframerate(), np.frombuffer(audio.readframes(audio.getnframes()), "<i2") / 32768
    samples = np.pad(samples, round(_MARGIN * rate))
    return (np.fft.irfft(np.fft.rfft(samples), len(samples) * _RATE // rate) * _RATE / rate).astype(np.float32)


class Moonshine:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._encoder, self._decoder = (
            onnxruntime.InferenceSession(folder / f"{name}.ort", options, ["CPUExecutionProvider"])
            for name in ("encoder_model", "decoder_model_merged")
        )
        self._pieces = read_pieces((folder / "tokenizer.bin").read_bytes())
        self._spellings = cache(self._read_list)

    def _read_list(self, lexicon: str) -> Spellings:
        return Spellings({line.split()[0] for line in Path(lexicon).read_text("utf-8").splitlines()}, self._pieces)

    def _next_token(self, paths: list[list[int]], encoded: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Return (paths, tokens) log probabilities."""
        inputs = {
            port.name: np.zeros((len(paths), port.shape[1], 0, port.shape[3]), np.float32)
            for port in self._decoder.get_inputs()
            if port.name.startswith("past")
        } | {
            "input_ids": np.array(paths),
            "encoder_hidden_states": encoded.repeat(len(paths), 0),
            "encoder_attention_mask": mask.repeat(len(paths), 0),
            "use_cache_branch": np.array([False]),
        }
        logits = self._decoder.run(["logits"], inputs)[0][:, -1]
        logits -= logits.max(axis=1, keepdims=True)
        return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    def recognize(self, audio: str, lexicon: str) -> str:
        """Return the word whose spellings are likeliest together."""
        spellings, samples = self._spellings(lexicon), _samples(audio)[None]
        mask = np.ones(samples.shape, np.int64)
        encoded = self._encoder.run(None, {"input_values": samples, "attention_mask": mask})[0]
        beam, totals = [(0.0, "", [_START])], {"": -np.inf}
        for _ in range(_MOST_TOKENS):
            longer = []
            for (score, text, path), scores in zip(beam, self._next_token([one[2] for one in beam], encoded, mask)):
                if word := spellings.word_of.get(text):
                    totals[word] = np.logaddexp(totals.get(word, -np.inf), score + scores[_END])
                tokens = np.fromiter(spellings.following[text], int)
                best = tokens[np.argsort(-scores[tokens])[:_BEAM]].tolist()
                longer += [(score + scores[token], text + self._pieces[token], [*path, token]) for token in best]
            least = max(totals.values()) - 3  # What is far behind a finished word can add little to any.
            if not (beam := sorted((one for one in longer if one[0] > least), reverse=True)[:_BEAM]):
                break
        return max(totals, key=totals.__getitem__)


if __name__ == "__main__":
    del sys.path[0]  # This folder's modules must not hide the peer's.
    if not (package := importlib.util.find_spec("moonshine_voice")) or not importlib.util.find_spec("onnxruntime"):
        sys.exit("Moonshine is not installed; run pip install moonshine-voice==0.0.59 onnxruntime")
    moonshine = Moonshine(Path(package.origin or "").parent / "assets/tiny-en")
    for request in map(json.loads, sys.stdin):
        print(json.dumps({"word": moonshine.recognize(request["audio"], request["lexicon"])}), flush=True)
