"""curail-run puts this on PYTHONPATH. It has Numba keep line information, for which Numba has no global setting."""

from __future__ import annotations

import functools
import importlib.abc
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType


def keep_lines(decorators: ModuleType) -> None:
    plain = decorators.jit

    @functools.wraps(plain)
    def jit(*arguments: object, **options: object) -> object:
        options.setdefault("lineinfo", not options.get("debug"))
        return plain(*arguments, **options)

    vars(decorators)["jit"] = jit


class PatchingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        keep_lines(module)


class NumbaFinder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != "numba.cuda.decorators":
            return None
        for finder in sys.meta_path:
            found = finder.find_spec(name, path, target) if finder is not self else None
            if found is not None and found.origin is not None:
                found.loader = PatchingLoader(name, found.origin)
                return found
        return None


def run_shadowed_module() -> None:
    others = [each for each in sys.path if each != os.path.dirname(__file__)]
    shadowed = importlib.machinery.PathFinder.find_spec(__name__, others)
    if shadowed is not None and shadowed.loader is not None:
        shadowed.loader.exec_module(importlib.util.module_from_spec(shadowed))


sys.meta_path.insert(0, NumbaFinder())
run_shadowed_module()
