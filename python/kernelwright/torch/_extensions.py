"""Describes extensions without importing torch, and without writing a file."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from typing import Any

from setuptools import Extension

# These mark an extension as torch's own functions do. The build finds the libraries that really go with the backend.
TORCH_LIBRARY = "torch"
GPU_LIBRARIES = ("torch_cuda", "torch_hip", "c10_cuda", "c10_hip")


def CppExtension(name: str, sources: Iterable[str | PathLike[str]], *args: Any, **kwargs: Any) -> Extension:
    """A C++ extension, for this package's `BuildExtension`."""
    kwargs["libraries"] = [*(kwargs.get("libraries") or []), TORCH_LIBRARY]
    kwargs["language"] = "c++"
    return Extension(name, [str(source) for source in sources], *args, **kwargs)


def CUDAExtension(name: str, sources: Iterable[str | PathLike[str]], *args: Any, **kwargs: Any) -> Extension:
    """A CUDA extension, for this package's `BuildExtension`. With a ROCm torch, that translates it as it builds."""
    device_libraries = kwargs.pop("dlink_libraries", None) or []
    if kwargs.pop("dlink", False) or device_libraries:
        given = kwargs.get("extra_compile_args") or {}
        flags = given if isinstance(given, dict) else {"cxx": given, "nvcc": given}
        linked = [*flags.get("nvcc_dlink", []), *(f"-l{library}" for library in device_libraries)]
        folders = [f"-L{folder}" for folder in kwargs.get("library_dirs") or []]
        kwargs["extra_compile_args"] = {**flags, "nvcc_dlink": [*linked, *folders]}
    kwargs["libraries"] = [*(kwargs.get("libraries") or []), GPU_LIBRARIES[0]]
    return CppExtension(name, sources, *args, **kwargs)
