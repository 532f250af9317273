"""Compiling kernels for this CPU on first use, and keeping them on disk."""

import hashlib
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import llvmlite.binding
import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary, get_host_cpu_features
from numba.core.compiler import Compiler
from numpy.typing import DTypeLike

Function = Callable[..., Any]

_CPU = numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name()
_FEATURES = (
    get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
VECTOR_BYTES = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16
REGISTERS = 32 if "+avx512f" in _FEATURES or "+neon" in _FEATURES else 16

# Without Numba's runtime a kernel cannot allocate, and counts no references.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_ALSO_COMPILED = "codes.py", "functions.py"
_decorating = threading.Lock()


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into a kernel, and is optimised and assembled there.

    Numba would do both for each function and again for each of its callers, which doubles
    LLVM's share of the time to compile.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Numba asks for it to fill in a variable of the machine code, and there is none."""
        return SimpleNamespace(set_env=lambda *_: None)


class _ForLinking(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: Any, *arguments: Any) -> None:
        super().__init__(typing, target, _Unfinished(target.codegen(), "inner"), *arguments)


_INNER = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _ForLinking}


def inner(function: Function) -> Function:
    """Compile a function that only kernels call."""
    compiled: Function = numba.njit(**_INNER)(function)
    return compiled


def inlined(function: Function) -> Function:
    """Like `inner`, for a function so short that a call would cost more than its work."""
    compiled: Function = numba.njit(forceinline=True, **_INNER)(function)
    return compiled


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing all that Numba can compile, SciPy included."""

    def save_overload(self, signature: Any, result: Any) -> None:
        # Numba stores LLVM code too, for linking into other functions, and parses it at each load.
        # No function links to a kernel, so a module that names its entry point will do.
        code = f'define void @"{result.fndesc.llvm_cpython_wrapper_name}"() {{ ret void }}'
        result.library._shared_module = llvmlite.binding.parse_assembly(code)
        super().save_overload(signature, result)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class Kernel:
    """A function that Python calls: `kernel[dtype](...)`, always with the same argument types.

    Each precision is cached in a folder of its own. Numba numbers the variants of a function in
    the order that it meets them, so two processes sharing a folder could swap each other's.
    """

    def __init__(self, function: Function) -> None:
        self._function = function
        self._compiled: dict[DTypeLike, Function] = {}

    def __getitem__(self, dtype: DTypeLike) -> Function:
        if dtype not in self._compiled:
            with _decorating:
                if dtype not in self._compiled:
                    self._compiled[dtype] = self._prepare(np.dtype(dtype).name)
        return self._compiled[dtype]

    def _prepare(self, precision: str) -> Function:
        folder = _cache_folder() / f"{self._function.__name__}-{precision}"
        compiled: Any = numba.njit(**_OPTIONS)(self._function)
        # Numba reads this setting only here, when it chooses the function's folder.
        setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            with suppress(OSError, RuntimeError):  # nowhere to write: compile on every run
                folder.mkdir(parents=True, exist_ok=True)
                compiled._cache = _QuickCache(self._function)
        finally:
            numba.config.CACHE_DIR = setting
        if not any(Path(compiled.stats.cache_path or folder).glob("*.nbi")):
            _announce_compiling()
        return compiled  # type: ignore[no-any-return]


@cache
def _cache_folder() -> Path:
    """Named after all the kernels' source, since Numba misses edits to functions in other files."""
    here = Path(__file__).parent
    digest = hashlib.sha256(f"{_CPU} {_FEATURES} {numba.__version__}".encode())
    for source in [*sorted(here.glob("*.py")), *map(here.with_name, _ALSO_COMPILED)]:
        digest.update(source.read_bytes())
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("ravine", appauthor=False)
    return Path(root) / digest.hexdigest()[:16]


@cache
def _announce_compiling() -> None:
    logging.getLogger("ravine").info(
        "Compiling kernels for this CPU. It takes some seconds, and they are kept for later runs."
    )
