"""The precision in which PyTorch computes."""

import torch


def has_bfloat16(device: str) -> bool:
    """Tell whether the hardware multiplies bfloat16, which trains two to four times as fast as float32."""
    return torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: str) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device))
