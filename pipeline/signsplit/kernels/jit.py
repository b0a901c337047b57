"""How kernels are compiled and cached. Every JIT option stands here."""

import atexit
import functools
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
import numpy as np
import platformdirs
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numpy.typing import NDArray

from signsplit.model.clock import off_the_clock

Int8s = NDArray[np.int8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
UInt32s = NDArray[np.uint32]
Words = NDArray[np.uint64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# Casts for indices, which to a type checker stay ints. An unsigned one skips the test for a
# negative index, but turns to a float when it meets a signed one.
signed, unsigned = cast(Callable[[Any], int], np.int64), cast(Callable[[Any], int], np.uint64)

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_log = logging.getLogger(__name__)


def helper(function: _Function, **options: bool) -> _Function:
    """Compile a function that only other compiled code may call."""
    dispatcher = numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)
    template_for = dispatcher.get_call_template
    # A counter that starts at 0 is first typed as that constant, which would be compiled too.
    dispatcher.get_call_template = lambda kinds, named: template_for(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return cast(_Function, dispatcher)


def leaf(function: _Function) -> _Function:
    """A helper for inner loops. It may not allocate, and so skips the counting of references."""
    return helper(function, _nrt=False, forceinline=True)


def lean_kernel(function: _Function) -> _Function:
    """A kernel that, with its helpers, may not allocate, and so counts no references."""
    return kernel(function, _nrt=False)


def kernel(function: _Function, **options: bool) -> _Function:
    """Compile a function that only Python may call, on its first call, and keep it on disk."""
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    compile_signature = dispatcher.compile

    def compile_through_cache(signature: object) -> object:
        # Numba's own lock comes first, or two threads could each hold what the other waits for.
        with off_the_clock(), global_compiler_lock, ExitStack() as until_saved:
            dispatcher._cache = _Cache(function, until_saved)
            return compile_signature(signature)

    dispatcher.compile = compile_through_cache
    return cast(_Function, dispatcher)


def has_feature(name: str) -> bool:
    """Of the processor that kernels are compiled for, by LLVM's name. No result depends on it."""
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    return f"+{name}" in features.split(",")


def start_runtime() -> None:
    """Numba's own start would first import all that compiling needs, SciPy too: 0.3 s more."""
    rtsys.initialize(cpu_target.target_context)


def nothing_compiled() -> bool:
    return not any(_cache_folder().glob("*/*.nbi"))


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(_cache_folder() / Path(self._py_file).parent.name)

    def get_source_stamp(self) -> str:
        return _cache_folder().name


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    class _Implementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)

        def reduce(self, compiled: Any) -> tuple[Any, ...]:
            """Without the bitcode that only compiled callers need: it doubles the time to load."""
            (name, kind, (machine_code, _)), *rest = compiled._reduce()
            # Numba looks there to see that the entry point exists.
            entry = f'@"{compiled.fndesc.llvm_cpython_wrapper_name}" = global i8 0'
            return (name, kind, (machine_code, llvm.parse_assembly(entry).as_bitcode())), *rest

    _impl_class = _Implementation

    def __init__(self, function: Callable[..., Any], until_saved: ExitStack) -> None:
        super().__init__(function)
        self._lock_name, self._until_saved = f"{function.__name__}.lock", until_saved

    def load_overload(self, signature: object, context: object) -> object:
        start_runtime()
        if compiled := self._load_overload(signature, context):
            return compiled
        from filelock import FileLock

        # Processes that fill one kernel's cache at once can leave it pointing at the wrong code.
        self._until_saved.enter_context(FileLock(_cache_folder() / self._lock_name))
        if not (compiled := self._load_overload(signature, context)):
            _announce_compiling()
        return compiled


@functools.cache
def _cache_folder() -> Path:
    """In the user's cache or, where that is read-only, a private copy for this process.

    It is named by a digest of all kernels: Numba would miss an edit to a helper in another file.
    """
    sources = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
    sources += numba.__version__.encode()  # Another version would reuse the files' names.
    root = os.environ.get("SIGNSPLIT_CACHE_DIR") or platformdirs.user_cache_dir("signsplit")
    folder = Path(root, hashlib.sha256(sources).hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        private = Path(tempfile.mkdtemp(prefix="signsplit-kernels-"), folder.name)
        atexit.register(shutil.rmtree, private.parent, ignore_errors=True)
        private.mkdir()
        for cached in folder.glob("*/*.nb?"):
            (private / cached.parent.name).mkdir(exist_ok=True)
            shutil.copyfile(cached, private / cached.relative_to(folder))
        return private
    return folder


@functools.cache
def _announce_compiling() -> None:
    _log.info("Compiling kernels for this machine. Later runs reuse them.")
