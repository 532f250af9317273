"""Compiled loops over arrays. Nothing outside this package imports Numba.

Code that a prediction loads, such as a trainer's settings, reaches a kernel through this package,
as in `kernels.sums.add_up`. That imports its module on first use, so no prediction waits for Numba.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
