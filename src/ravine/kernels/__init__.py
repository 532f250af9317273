"""Compiled loops over arrays. Nothing outside this package imports Numba.

Code that a prediction loads, such as a trainer's settings, reaches a kernel as `kernels.sums.join`.
That imports its module on first use, so a prediction never waits for Numba.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
