"""Loads models from Hugging Face. Importing this module needs the extra `whisper`."""

from typing import Any

import torch
import transformers

from afr.errors import InputError
from afr.models.training import has_bfloat16


def load_part(kind: Any, name: str, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for local_files_only in (True, False):  # Asking the hub first would cost a second each time.
        try:
            return kind.from_pretrained(name, local_files_only=local_files_only, **options)
        except (OSError, ValueError):
            continue
    raise InputError(f"{name}: not found here or on Hugging Face; connect once, or leave out 'accurate'")


def load_model(kind: Any, name: str, device: str) -> Any:
    dtype = torch.bfloat16 if has_bfloat16(device) else torch.float32
    return load_part(kind, name, use_safetensors=True, dtype=dtype).to(device).eval()
