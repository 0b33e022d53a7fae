"""Finds a pretrained model's files: in a folder, in Hugging Face's cache, or by downloading them once.

transformers is only ever given a folder. Given a name it asks the hub for more than files, and where files are
missing it may build an empty tokenizer without a word.
"""

import errno
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

from afr.errors import InputError

# The commits that the recipes' results come from. Any other model is taken from its main branch.
REVISIONS = {
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-medium": "abdf7c39ab9d0397620ccaea8974cc764cd0953e",
}
CONFIG = "config.json"
WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_DOWNLOADED = ["*.json", "merges.txt", WEIGHTS, "model-*-of-*.safetensors"]  # neither code nor pickles
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)


def model_folder(name: str, needed: Sequence[str]) -> Path:
    """Return a folder of the model that holds the `needed` files. No request is made if they are here already."""
    if not name:
        raise InputError("no pretrained model is named; give a folder, or a name such as openai/whisper-base")
    if Path(name).is_dir():
        if missing := _missing(Path(name), needed):
            raise InputError(f"{name}: lacks {', '.join(missing)}; copy the model's whole folder")
        sys.audit("afr.depends_on", name)  # for a step's fingerprint
        return Path(name)
    folder = _cached_folder(name)
    if folder and not _missing(folder, needed):
        return folder
    folder = _download(name)
    if missing := _missing(folder, needed):
        raise InputError(f"{name}: has no {', '.join(missing)} on Hugging Face; name a model or folder that has")
    return folder


def _missing(folder: Path, needed: Sequence[str]) -> list[str]:
    names = set(needed)
    if WEIGHTS in names and (folder / _SHARD_INDEX).is_file():
        shards = json.loads((folder / _SHARD_INDEX).read_bytes())["weight_map"].values()
        names = (names - {WEIGHTS}) | set(shards)
    return sorted(name for name in names if not (folder / name).is_file())


def _cached_folder(name: str) -> Path | None:
    try:
        config = huggingface_hub.try_to_load_from_cache(name, CONFIG, revision=REVISIONS.get(name))
    except HFValidationError:
        raise InputError(f"{name}: is neither a folder nor a name on Hugging Face; correct it") from None
    return Path(config).parent if isinstance(config, str) else None


def _download(name: str) -> Path:
    huggingface_hub.logging.set_verbosity_error()
    revision = REVISIONS.get(name)
    try:
        # Without a network this fails at once, where the download would try again for half a minute.
        huggingface_hub.model_info(name, revision=revision)
        return Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=_DOWNLOADED))
    except RepositoryNotFoundError:
        raise InputError(f"{name}: is neither a folder nor a model that Hugging Face offers you; correct it") from None
    except Exception as error:  # The hub lets through the errors of whichever HTTP library it uses.
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            raise
        raise InputError(
            f"{name}: is not wholly in the cache, and could not be downloaded;"
            " connect to Hugging Face once, or name a folder that holds the model"
        ) from error
