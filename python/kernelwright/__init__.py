"""Builds one tree of CUDA kernels for NVIDIA and AMD GPUs. `kernelwright.torch` builds PyTorch extensions."""

from ._program import find_program

__all__ = ["find_program"]
