"""Choosing the device, and the fastest number format that it has."""

import torch

from isodb.errors import IsodbError, unknown_name

_DEVICES = ("auto", "cpu", "cuda")


def choose_device(device: str) -> str:
    if device not in _DEVICES:
        raise unknown_name("device", device, _DEVICES, "Choose auto, cpu or cuda.")
    if device == "cuda" and not torch.cuda.is_available():
        raise IsodbError("torch sees no GPU here. Use --device cpu, or a CUDA build of torch.")
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def fast_dtype(device: str) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, which is about four times as fast."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
