"""Compiles sources as one torch extension, with torch's BuildExtension or with ours, and prints what the tools cost.

Usage: extensions.py torch|kernelwright cpu|cuda|rocm ROCM_TORCH SOURCE...
It runs in mmcv's csrc folder, with the settings of mmcv's own setup.py. Nothing is linked.
"""

from __future__ import annotations

import importlib
import os
import resource
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

from setuptools import setup


def as_torch(backend: str, rocm_torch: Path) -> Any:
    """torch's own cpp_extension. No registry has a ROCm torch, so the CUDA one is told that it is one."""
    torch: Any = importlib.import_module("torch")
    if backend == "rocm":
        torch.version.cuda, torch.version.hip = None, runpy.run_path(str(rocm_torch / "version.py"))["hip"]
    module: Any = importlib.import_module("torch.utils.cpp_extension")
    if backend == "rocm":
        module._TORCH_PATH, module.ROCM_HOME, module.IS_HIP_EXTENSION = str(rocm_torch), os.environ["ROCM_PATH"], True
    return module


def as_kernelwright(backend: str, rocm_torch: Path, scratch: Path) -> Any:
    if backend == "rocm":
        (scratch / "torch").mkdir()
        (scratch / "torch/__init__.py").touch()
        for part in ("include", "utils", "version.py"):
            (scratch / "torch" / part).symlink_to(rocm_torch / part)
        sys.path.insert(0, str(scratch))
    os.environ["KERNELWRIGHT_FLAGS"] = "--no-link"
    return importlib.import_module("kernelwright.torch")


def main(tool: str, backend: str, rocm_torch: str, *sources: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if tool == "torch":
            module = as_torch(backend, Path(rocm_torch))
        else:
            module = as_kernelwright(backend, Path(rocm_torch), Path(scratch))

        def build_extensions(self: Any) -> None:
            self.compiler.link_shared_object = lambda *_, **__: None
            module.BuildExtension.build_extensions(self)

        macros = {"cpu": [], "cuda": ["MMCV_WITH_CUDA"], "rocm": ["MMCV_WITH_CUDA", "MMCV_WITH_HIP"]}[backend]
        extension = (module.CppExtension if backend == "cpu" else module.CUDAExtension)(
            "_ext",
            list(sources),
            include_dirs=[str(Path(folder).absolute()) for folder in ("pytorch", "common", "common/cuda")],
            define_macros=[(macro, None) for macro in macros],
            extra_compile_args={"cxx": ["-std=c++17"], "nvcc": ["-std=c++17"]},
        )
        command = type("CompileOnly", (module.BuildExtension,), {"build_extensions": build_extensions})
        arguments = ["--quiet", "build_ext", "--build-temp", scratch, "--build-lib", scratch]
        setup(
            name="bench", packages=[], ext_modules=[extension], cmdclass={"build_ext": command}, script_args=arguments
        )
    # Only the children count, which spares torch its import and its hipify.
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


if __name__ == "__main__":
    main(*sys.argv[1:])
