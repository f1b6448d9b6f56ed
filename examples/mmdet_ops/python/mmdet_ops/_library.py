"""Loads the compiled module, which registers `ops` with torch."""

from __future__ import annotations

import importlib
import os

import torch


def _fallback_is_on() -> bool:
    setting = os.environ.get("MMDET_OPS_CPU_FALLBACK", "")
    if setting not in ("", "0", "1"):
        raise ValueError(f"MMDET_OPS_CPU_FALLBACK must be 1 (on) or 0 (off), but is {setting!r}")
    return setting == "1"


def _load() -> None:
    # The guard reads TORCH_ARCH_GUARD during the import. The variable is removed afterwards, so
    # that "warn" does not apply to other guarded modules.
    soften = _fallback_is_on() and "TORCH_ARCH_GUARD" not in os.environ
    if soften:
        os.environ["TORCH_ARCH_GUARD"] = "warn"
    try:
        importlib.import_module("._ext", __package__)
    finally:
        if soften:
            del os.environ["TORCH_ARCH_GUARD"]


_load()
ops = torch.ops.mmdet_ops
