"""Checks the Python types of arguments. Shapes, dtypes and ranges are checked in C++."""

from __future__ import annotations

from typing import Mapping, TypeVar

from torch import Tensor

_T = TypeVar("_T")


def tensor(name: str, value: object) -> Tensor:
    if not isinstance(value, Tensor):
        raise TypeError(
            f"{name} must be a tensor, but is {type(value).__name__}; "
            f"convert it with torch.as_tensor({name})"
        )
    return value


def choice(name: str, value: str, meanings: Mapping[str, _T]) -> _T:
    if not isinstance(value, str) or value not in meanings:
        raise ValueError(f"{name} must be one of {list(meanings)}, but is {value!r}")
    return meanings[value]
