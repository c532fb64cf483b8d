"""What importing this package does to a `setup.py`, so that the rest of it can stay as it is."""

from __future__ import annotations

import atexit
import importlib
import inspect
import os
import shutil
import tempfile
import traceback
from pathlib import Path
from typing import Any

from . import _cuda_module
from ._job import BuildError, gpu_backend

NVCC = """#!/bin/sh
echo "nvcc: only a marker of kernelwright's, for a setup script that looks for one"
echo "Cuda compilation tools, release 12.0, V12.0.0"
"""


def adapt() -> None:
    # pip runs the script's text, so only the variable names its file.
    files = (str(frame.f_globals.get("__file__")) for frame, _ in traceback.walk_stack(inspect.currentframe()))
    if not any(Path(file).name == "setup.py" for file in files):
        return
    try:
        backend = gpu_backend()
        is_forced = os.environ.get("FORCE_CUDA") == "1"
        if backend == "cuda" and not is_forced:
            return
        theirs: Any = importlib.import_module("torch.utils.cpp_extension")
    except (BuildError, ImportError):
        # The build says what is missing, if the script gets that far.
        return
    if backend != "cuda":
        # The script may already hold the function. torch's would translate among the sources, or ask for a toolkit.
        theirs.CUDAExtension.__code__ = describe_only.__code__
        if is_forced or os.environ.get("KERNELWRIGHT_BACKEND"):
            pretend_toolkit(theirs)
    if is_forced and not theirs.torch.cuda.is_available():
        vars(theirs.torch.cuda).update(_cuda_module.questions())


def describe_only(name: str, sources: Any, *args: Any, **kwargs: Any) -> Any:
    """It runs with the globals of torch's module."""
    from kernelwright.torch import CUDAExtension

    return CUDAExtension(name, sources, *args, **kwargs)


def pretend_toolkit(theirs: Any) -> None:
    """For the scripts that look for `nvcc` or `CUDA_HOME`, though this backend needs neither."""
    folder = Path(tempfile.mkdtemp(prefix="kernelwright"))
    atexit.register(shutil.rmtree, folder)
    (folder / "bin").mkdir()
    (folder / "bin/nvcc").write_text(NVCC)
    (folder / "bin/nvcc").chmod(0o755)
    os.environ["PATH"] = f"{os.environ.get('PATH') or os.defpath}{os.pathsep}{folder / 'bin'}"
    theirs.CUDA_HOME = theirs.CUDA_HOME or str(folder)
