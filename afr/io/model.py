"""Network folders: JSON, YAML, ONNX and plain arrays, none of which can run code."""

import json
import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from afr.errors import InputError
from afr.io.settings import convert
from afr.io.tables import read_feature_table
from afr.io.text import read_text, write_lines
from afr.models.detector import SpeechDetector
from afr.models.runtime import Network, NetworkCard
from afr.models.speller import Speller

FORMAT_VERSION = 3  # Format 1 lacks only settings that have defaults; afr.io.decoder converts format 2's rejection.
NETWORK_FILES = ("network.json", "trunk.onnx", "heads.npz", "table.yaml")


def write_stamped(path: Path, content: dict[str, Any]) -> None:
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in {"format": FORMAT_VERSION, **content}.items()
    )
    write_lines(path, ["{", ",\n".join(lines), "}"])


def read_stamped(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
        newer = content["format"] > FORMAT_VERSION
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{path}: damaged; copy or train the model again") from None
    if newer:
        raise InputError(f"{path}: has format {content['format']}, and this afr reads {FORMAT_VERSION}; upgrade afr")
    return content


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path}: damaged, or holds more than plain arrays; copy or train the model again") from None
    return {name: array.astype(np.float32) if array.dtype == np.float16 else array for name, array in arrays.items()}


def _write_weights(folder: Path, trunk: bytes, arrays: dict[str, np.ndarray]) -> None:
    (folder / "trunk.onnx").write_bytes(trunk)
    halved: dict[str, Any] = {k: v.astype(np.float16) if k.endswith(".weight") else v for k, v in arrays.items()}
    np.savez_compressed(folder / "heads.npz", **halved)


def write_speller(folder: Path, trunk: bytes, arrays: dict[str, np.ndarray], phones: list[str]) -> None:
    write_stamped(folder / "speller.json", {"phones": phones})
    _write_weights(folder, trunk, arrays)


def read_speller(folder: Path) -> Speller:
    phones = read_stamped(folder / "speller.json")["phones"]
    return Speller((folder / "trunk.onnx").read_bytes(), read_arrays(folder / "heads.npz"), phones)


def write_detector(folder: Path, trunk: bytes, arrays: dict[str, np.ndarray], reach: int) -> None:
    write_stamped(folder / "detector.json", {"reach": reach})
    _write_weights(folder, trunk, arrays)


def read_detector(folder: Path) -> SpeechDetector:
    reach = read_stamped(folder / "detector.json")["reach"]
    return SpeechDetector((folder / "trunk.onnx").read_bytes(), read_arrays(folder / "heads.npz"), reach)


def write_network(folder: Path, card: NetworkCard, trunk: bytes, arrays: dict[str, np.ndarray], table: Path) -> None:
    abilities = {
        "can": ["analyze", "align"] if card.units else ["analyze"],
        "needs": "whisper" * bool(card.encoder.model),
    }
    write_stamped(folder / "network.json", abilities | {"card": asdict(card)})
    _write_weights(folder, trunk, arrays)
    shutil.copyfile(table, folder / "table.yaml")


def is_pretrained(network: Path) -> bool:
    return bool(read_stamped(network / "network.json")["needs"])


def copy_network(source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for name in NETWORK_FILES:
        shutil.copyfile(source / name, target / name)


def write_ensemble(folder: Path, networks: Sequence[Path]) -> None:
    """Write a model whose analysis is the mean of its networks'."""
    names = [f"network_{number}" for number in range(1, len(networks) + 1)]
    for source, name in zip(networks, names):
        copy_network(source, folder / name)
    pretrained = any(map(is_pretrained, networks))
    write_stamped(folder / "ensemble.json", {"can": ["analyze"], "needs": "whisper" * pretrained, "networks": names})


def read_network(folder: Path) -> Network:
    path = folder / "network.json"
    if not path.is_file():
        raise InputError(f"{folder}: no network.json here; give a model that a recipe trained, such as exp/demo/fast")
    card = convert(NetworkCard, read_stamped(path).get("card"), str(path))
    parts = (
        (folder / "trunk.onnx").read_bytes(),
        read_arrays(folder / "heads.npz"),
        read_feature_table(folder / "table.yaml"),
    )
    try:
        return Network(card, *parts)
    except Exception:  # ONNX Runtime's errors share no narrower class.
        raise InputError(f"{folder}: the network is damaged; copy or train the model again") from None
