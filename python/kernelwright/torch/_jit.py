"""Building an extension just in time."""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from ._job import BuildError, Job, is_device_source, torch_folder

# A process can load a module's name only once, so each new build of it gets the next.
_versions: dict[str, int] = {}
_loaded: dict[str, tuple[bytes, ModuleType]] = {}


def load(
    name: str,
    sources: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_sycl_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[str] | None = None,
    build_directory: str | os.PathLike[str] | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
) -> ModuleType | str:
    """Builds an extension if it has changed, and loads it.

    Returns the module; or the path of the library that was loaded, or of the program, if it is no Python module.
    """
    paths = [os.fspath(source) for source in ([sources] if isinstance(sources, (str, os.PathLike)) else sources)]
    if with_sycl or extra_sycl_cflags:
        raise BuildError("kernelwright does not build SYCL; use torch.utils.cpp_extension.load")
    if not paths or (is_python_module and is_standalone):
        raise ValueError("give at least one source, and not both is_python_module and is_standalone")
    version = _versions.get(name, 0)
    job = Job(
        name=f"{name}_v{version}" if version else name,
        root=Path(os.path.commonpath([Path(path).absolute().parent for path in paths])),
        folder=Path(build_directory).absolute() if build_directory else default_folder(name),
        sources=paths,
        is_for_gpu=bool(with_cuda) or any(map(is_device_source, paths)),
        kind="torch-extension" if is_python_module else "executable" if is_standalone else "shared",
        include=list(extra_include_paths or []),
        host_flags=split(extra_cflags),
        device_flags=split(extra_cuda_cflags),
        link_flags=split(extra_ldflags),
        arguments=[] if verbose else ["--quiet"],
    )
    if job.backend() == "rocm":
        job.device_flags[:0] = ["-DWITH_HIP", *job.host_flags]
    built = run(job, verbose)
    if is_standalone:
        return str(built)
    import torch

    if not is_python_module:
        torch.ops.load_library(str(built))
        return str(built)
    if name in _loaded:
        if _loaded[name][0] == digest(built):
            return _loaded[name][1]
        _versions[name] = version + 1
        job.name = f"{name}_v{version + 1}"
        built = run(job, verbose)
    _loaded[name] = (digest(built), import_from(job.name, built))
    return _loaded[name][1]


def split(flags: Sequence[str] | None) -> list[str]:
    """torch joins these with spaces for a shell, so one entry may hold several."""
    return [word for flag in flags or [] for word in shlex.split(flag)]


def default_folder(name: str) -> Path:
    """Each Python and torch has its own, so that changing between them rebuilds nothing."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("TORCH_EXTENSIONS_DIR") or cache / "torch_extensions").absolute()
    installation = hashlib.sha256(os.fsencode(torch_folder())).hexdigest()[:8]
    return root / f"kernelwright-{sys.implementation.cache_tag}-{installation}" / name


def run(job: Job, verbose: bool) -> Path:
    built = job.run(is_quiet=not verbose)
    if built is None:
        raise BuildError("KERNELWRIGHT_FLAGS keeps the extension from being linked, so it cannot be loaded")
    return built


def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def import_from(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise BuildError(f"Python does not take {path} for a module")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
