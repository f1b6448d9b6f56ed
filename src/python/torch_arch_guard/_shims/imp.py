"""What setup.py files use of the imp that Python 3.12 dropped: reading a version file."""

from __future__ import annotations

import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

new_module = ModuleType


def load_source(name: str, path: str, file: object = None) -> ModuleType:
    module = sys.modules.setdefault(name, ModuleType(name))
    module.__file__ = path
    SourceFileLoader(name, path).exec_module(module)
    return module
