"""Kernel compilation and its disk cache. Only this module and `simd` import numba.

numba's own `cache=True` checks only the file that defines a kernel, so a caller would keep a stale
copy of a callee from another file. The replacement here uses numba's private API, which is why
`pyproject.toml` sets an upper bound on numba's version.
"""

import hashlib
import inspect
import logging
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.environment import Environment
from numba.core.runtime import rtsys
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload

__all__ = ["compile_concurrently", "kernel", "overload", "trailing_zeros"]

Function = TypeVar("Function", bound=Callable[..., object])

# For each package that defines kernels, the other packages whose kernels or constants they use.
KERNEL_DEPENDENCIES: dict[str, tuple[str, ...]] = {
    "simd": (),
    "audio": ("simd",),
    "miml": ("simd",),
    "pretrained": ("simd",),
    "boosting": ("miml", "simd"),
}

_PACKAGE_ROOT = Path(__file__).parent


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, cache the machine code and release the GIL."""
    compile_function = numba.njit(  # type: ignore[call-overload]  # Stubs omit the wrapper option.
        nogil=True,
        no_cfunc_wrapper=True,
        error_model="numpy",
        fastmath={"reassoc", "contract", "nsz", "arcp"},
    )
    dispatcher: Any = compile_function(function)
    # numba raises if neither the source directory nor the user's cache directory is writable.
    with suppress(RuntimeError):
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


@cache
def _compute_source_digest(source_path: Path) -> str:
    """Hash this module and every source file that a kernel in `source_path` can depend on."""
    source_directory = source_path.parent
    if source_directory.parent == _PACKAGE_ROOT and source_directory.name in KERNEL_DEPENDENCIES:
        packages = KERNEL_DEPENDENCIES[source_directory.name]
    else:
        # An unlisted caller, such as a user's script, may call any kernel.
        packages = tuple(KERNEL_DEPENDENCIES)
    directories = [_PACKAGE_ROOT / package for package in packages]
    if (source_directory / "__init__.py").is_file():
        directories.append(source_directory)
    digest = hashlib.sha256(Path(__file__).read_bytes())
    digest.update(source_path.read_bytes())
    for directory in directories:
        digest.update(_hash_package(directory))
    return digest.hexdigest()


@cache
def _hash_package(directory: Path) -> bytes:
    digest = hashlib.sha256()
    # The pattern excludes hidden files, such as editor locks and macOS resource forks.
    for path in sorted(directory.rglob("[!.]*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


class _KernelSerialiser(caching.CompileResultCacheImpl):
    def reduce(self, result: object) -> tuple[object, ...]:
        """Omit empty environments, because unpickling one imports its defining module."""
        return tuple(
            tuple(item for item in field if not isinstance(item, Environment) or item.consts)
            if type(field) is tuple
            else field
            for field in super().reduce(result)
        )


class _KernelCache(caching.FunctionCache):
    """numba's function cache, with faster loading and package-wide invalidation."""

    _impl_class = _KernelSerialiser

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _compute_source_digest(Path(inspect.getfile(function)))

    def load_overload(self, signature: object, context: object) -> object:
        # The base method imports the entire compiler and scipy.linalg, which takes 0.5 s.
        # Cached machine code requires only the runtime.
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)
        return None


class _CompilationLogger(event.Listener):
    """Logs one message at the first compilation. Cache hits do not trigger it."""

    has_logged = False

    def on_start(self, _: event.Event) -> None:
        if not self.has_logged:
            self.has_logged = True
            logging.getLogger("birdmiml").info(
                "Compiling kernels for this CPU, which can take a minute; later runs use the cache."
            )

    def on_end(self, _: event.Event) -> None:
        pass


class _CompilerLauncher(event.Listener):
    """Starts one Python process that runs `statement`, at the first compilation."""

    def __init__(self, statement: str) -> None:
        self.statement = statement
        self.process: subprocess.Popen | None = None

    def on_start(self, _: event.Event) -> None:
        if self.process is None:
            # If the process fails, its kernels are compiled on their first call as usual.
            with suppress(OSError):
                self.process = subprocess.Popen(
                    [sys.executable, "-c", self.statement],
                    cwd=_PACKAGE_ROOT.parent,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def compile_concurrently(statement: str) -> Iterator[None]:
    """If the block compiles a kernel, cache the kernels that `statement` calls on another core.

    numba compiles one kernel at a time in a process. A normal exit waits for the other process.
    """
    launcher = _CompilerLauncher(statement)
    try:
        with event.install_listener("numba:compile", launcher):
            yield
        if launcher.process:
            launcher.process.wait()
    finally:
        if launcher.process:
            launcher.process.kill()
            launcher.process.wait()


event.register("numba:compile", _CompilationLogger())
