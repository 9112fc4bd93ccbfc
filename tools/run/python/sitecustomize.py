"""curail-run puts this on PYTHONPATH. It adapts each of the emulator's clients as that is imported."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from _curail_clients import ADAPTERS


class AdaptingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        ADAPTERS[self.name](module)


class ClientFinder(importlib.abc.MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in ADAPTERS:
            return None
        for finder in sys.meta_path:
            found = finder.find_spec(name, path, target) if finder is not self else None
            if found is not None and found.origin is not None:
                found.loader = AdaptingLoader(name, found.origin)
                return found
        return None


def run_shadowed_module() -> None:
    others = [each for each in sys.path if each != os.path.dirname(__file__)]
    shadowed = importlib.machinery.PathFinder.find_spec(__name__, others)
    if shadowed is not None and shadowed.loader is not None:
        shadowed.loader.exec_module(importlib.util.module_from_spec(shadowed))


sys.meta_path.insert(0, ClientFinder())
run_shadowed_module()
