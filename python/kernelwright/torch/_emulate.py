"""The device "cuda", for a torch that has only the CPU."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from pathlib import Path

from . import _cuda_module
from ._jit import load
from ._job import check_torch_for_emulator


@functools.cache
def device_library() -> ctypes.CDLL:
    """It is compiled once for each torch, since it is built against torch's own classes."""
    check_torch_for_emulator()
    source = Path(__file__).with_name("device.cpp")
    return ctypes.CDLL(str(load("kernelwright_device", source, extra_cflags=["-O1"], is_python_module=False)))


@contextlib.contextmanager
def emulate() -> Iterator[None]:
    """Makes `device="cuda"` work inside the block, for extensions built with `KERNELWRIGHT_BACKEND=emulator`."""
    import torch

    library = device_library()
    library.kernelwright_count_block(1)
    try:
        # Autograd counts the devices once, perhaps before there was one, to give each a thread.
        with _cuda_module.emulated(torch), torch.autograd.set_multithreading_enabled(False):
            yield
    finally:
        library.kernelwright_count_block(-1)
