"""Stand-ins for `torch.utils.cpp_extension`, with the same arguments, and a device that needs no GPU."""

import importlib
from typing import Any

from . import _setup_script
from ._command import BuildExtension
from ._emulate import emulate
from ._extensions import CppExtension, CUDAExtension
from ._inline import load_inline
from ._jit import load
from ._job import BuildError

__all__ = ["BuildError", "BuildExtension", "CUDAExtension", "CppExtension", "emulate", "load", "load_inline"]


def __getattr__(name: str) -> Any:
    """The rest, such as `CUDA_HOME` and `include_paths`, only describes the installed torch, and so is torch's own."""
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(importlib.import_module("torch.utils.cpp_extension"), name)


_setup_script.adapt()
