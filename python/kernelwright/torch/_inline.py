"""Building an extension from text."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType

from ._jit import default_folder, load
from ._job import write_generated


def load_inline(
    name: str,
    cpp_sources: str | Sequence[str],
    cuda_sources: str | Sequence[str] | None = None,
    sycl_sources: str | Sequence[str] | None = None,
    functions: str | Sequence[str] | Mapping[str, str] | None = None,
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
    with_pytorch_error_handling: bool = True,
    keep_intermediates: bool = True,
    use_pch: bool = False,
    no_implicit_headers: bool = False,
) -> ModuleType | str:
    """Like `load`, for sources that are given as text. `functions` names those to bind."""
    folder = Path(build_directory).absolute() if build_directory else default_folder(name)

    def write(file: str, headers: Sequence[str], parts: Sequence[str]) -> Path:
        includes = [] if no_implicit_headers else [f"#include <{header}>" for header in headers]
        # Messages then count lines as the user's text does.
        return write_generated(folder / "inline" / file, "//", "\n".join([*includes, "#line 1", *parts, ""]))

    binding = [] if functions is None else bindings(functions, with_pytorch_error_handling)
    sources = [write("main.cpp", ["torch/extension.h"], [*as_list(cpp_sources), *binding])]
    if cuda_sources:
        sources.append(write("cuda.cu", ["torch/types.h", "cuda.h", "cuda_runtime.h"], as_list(cuda_sources)))
    return load(
        name,
        sources,
        extra_cflags=extra_cflags,
        extra_cuda_cflags=extra_cuda_cflags,
        extra_sycl_cflags=extra_sycl_cflags,
        extra_ldflags=extra_ldflags,
        extra_include_paths=extra_include_paths,
        build_directory=folder / "build",
        verbose=verbose,
        with_cuda=with_cuda,
        with_sycl=with_sycl or bool(sycl_sources),
        is_python_module=is_python_module,
    )


def as_list(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def bindings(functions: str | Sequence[str] | Mapping[str, str], translates_errors: bool) -> list[str]:
    described = functions if isinstance(functions, Mapping) else {name: name for name in as_list(functions)}
    lines = []
    for name, description in described.items():
        function = f"torch::wrap_pybind_function({name})" if translates_errors else name
        lines.append(f"  module.def({json.dumps(name)}, {function}, {json.dumps(description, ensure_ascii=False)});")
    return ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {", *lines, "}"]
