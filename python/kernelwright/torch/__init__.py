"""Stand-ins for `torch.utils.cpp_extension`, with the same arguments."""

from ._command import BuildExtension
from ._extensions import CppExtension, CUDAExtension
from ._jit import load
from ._job import BuildError

__all__ = ["BuildError", "BuildExtension", "CUDAExtension", "CppExtension", "load"]
