"""Has Python's kernel compilers stop at PTX, and keep the lines of the .py file."""

from __future__ import annotations

import collections
import functools
import inspect
import json
import linecache
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any


def with_python_lines(source: str) -> str:
    """Puts a #line before C++ that most of a string in a caller's file spells, so formatted strings count too."""
    wanted = [(index, line.strip()) for index, line in enumerate(source.split("\n")) if line.strip()]
    for frame, _ in traceback.walk_stack(None):
        path = frame.f_code.co_filename
        lines = list(enumerate(linecache.getlines(path), 1))
        # Each match votes for the line on which the source begins.
        votes = [[number - index for number, line in lines if text in line] for index, text in wanted]
        for first, count in collections.Counter(each for vote in votes for each in vote).most_common(1):
            # The last line is out of place if a substitution has added lines.
            if first > 0 and 2 * count > len(wanted) and first in votes[-1]:
                return f"#line {first} {json.dumps(path, ensure_ascii=False)}\n{source}"
    return source


def adapt_numba(decorators: ModuleType) -> None:
    plain = decorators.jit

    @functools.wraps(plain)
    def jit(*arguments: object, **options: object) -> object:
        # Link-time optimisation cannot join Numba's line information with code from NVRTC.
        if not options.get("debug", decorators.config.CUDA_DEBUGINFO_DEFAULT) and not options.get("lto"):
            options = {"lineinfo": True} | options | {"lto": False}
        return plain(*arguments, **options)

    vars(decorators)["jit"] = jit


def adapt_triton(knobs: ModuleType) -> None:
    def stop_at_ptx(_backend: object = None, stages: dict[str, object] | None = None, *_: object) -> tuple[str, str]:
        if stages is not None:
            stages["cubin"] = lambda ptx, _metadata: ptx.encode()
        return "curail-run", "curail-run"  # Joins the cache's key, so that a GPU never gets these entries.

    knobs.runtime.add_stages_inspection_hook = stop_at_ptx


def adapt_pycuda(compiler: ModuleType) -> None:
    plain = compiler.compile

    @functools.wraps(plain)
    def compile_to_ptx(*arguments: object, **options: object) -> object:
        given = inspect.signature(plain).bind(*arguments, **options).arguments
        flags = compiler.DEFAULT_NVCC_FLAGS if given.get("options") is None else given["options"]
        given["options"] = flags if {"-G", "--device-debug"} & {*flags} else [*flags, "-lineinfo"]
        given["source"] = with_python_lines(str(given["source"]))
        return plain(**given | {"target": "ptx", "code": None})

    vars(compiler)["compile"] = compile_to_ptx


def adapt_cuda_core(core: ModuleType) -> None:
    plain: Any = core.Program

    class Program(plain):
        def __init__(self, code: object, code_type: object, *arguments: object, **options: object) -> None:
            if isinstance(code, str) and str(code_type).lower() == "c++":
                code = with_python_lines(code)
            super().__init__(code, code_type, *arguments, **options)

    vars(core)["Program"] = Program


ADAPTERS: dict[str, Callable[[ModuleType], None]] = {
    "numba.cuda.decorators": adapt_numba,
    "triton.knobs": adapt_triton,
    "pycuda.compiler": adapt_pycuda,
    "cuda.core": adapt_cuda_core,
}
