"""Sums the rows of an int32 matrix."""

import torch  # noqa: F401  (it loads the libraries that the module links)

from ._C import row_sum  # type: ignore[import-not-found]

__all__ = ["row_sum"]
