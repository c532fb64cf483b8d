"""The `build_ext` command."""

from __future__ import annotations

import filecmp
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from setuptools import Extension
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

from .._program import find_program
from ._extensions import GPU_LIBRARIES, TORCH_LIBRARY
from ._job import BuildError, Job, absolute, is_device_source, run_together, torch_folder
from ._sources import first_cuda_source, originals

# Python's own flags that only C takes.
C_ONLY = ("-Wstrict-prototypes", "-std=")


def limited_api() -> str:
    """What this torch asks for when an extension keeps to Python's stable ABI."""
    text = (torch_folder() / "utils/cpp_extension.py").read_text(encoding="utf-8")
    stated = re.search(r"^min_supported_cpython = .(0x\w+)", text, re.MULTILINE)
    return f"Py_LIMITED_API={stated[1] if stated else '0x03090000'}"


def uses_torch(ext: Extension) -> bool:
    return TORCH_LIBRARY in ext.libraries or any(map(is_device_source, map(str, ext.sources)))


def link_one_another(extensions: Sequence[Extension]) -> bool:
    """Whether one may need another's module in its place before it is linked."""
    names = {ext.name.rpartition(".")[2].removeprefix("lib") for ext in extensions}
    inputs = (str(word) for ext in extensions for word in (*ext.libraries, *ext.extra_objects, *ext.extra_link_args))
    return any(re.sub(r"^(-l)?:?(lib)?", "", Path(word).name).partition(".")[0] in names for word in inputs)


class BuildExtension(build_ext):
    """Builds torch extensions with kernelwright, and any others as setuptools does."""

    @classmethod
    def with_options(cls, **options: Any) -> type[BuildExtension]:
        """A subclass with `no_python_abi_suffix` set. `use_ninja` is accepted, and ninja always used."""

        def __init__(self: BuildExtension, *args: Any, **kwargs: Any) -> None:
            cls.__init__(self, *args, **{**kwargs, **options})

        return type(cls.__name__, (cls,), {"__init__": __init__})

    def __init__(self, *args: Any, no_python_abi_suffix: bool = False, use_ninja: bool = True, **kwargs: Any) -> None:
        self.no_python_abi_suffix = no_python_abi_suffix
        self._built: list[Extension] = []
        super().__init__(*args, **kwargs)

    def get_ext_filename(self, fullname: str) -> str:
        path = Path(super().get_ext_filename(fullname))  # type: ignore[no-untyped-call]
        return str(path.with_name(path.name.split(".")[0] + path.suffix) if self.no_python_abi_suffix else path)

    def run(self) -> None:
        has_kernels = any(is_device_source(str(source)) for ext in self.extensions or [] for source in ext.sources)
        is_meant = has_kernels or os.environ.get("KERNELWRIGHT_BACKEND") == "cpu"
        if not is_meant and (left_out := first_cuda_source(Path.cwd())):
            print(
                f"{left_out}: warning[source-left-out]: no extension has this or any other CUDA source, so the package "
                "will have no GPU code\n  hint: setup.py may be looking for a GPU or for nvcc; set FORCE_CUDA=1, and "
                "import kernelwright.torch before it looks. KERNELWRIGHT_BACKEND=cpu says that this is meant.",
                file=sys.stderr,
            )
        super().run()

    def build_extensions(self) -> None:
        self.check_extensions_list(self.extensions)
        self._built = []
        for backend, group in self._groups().items():
            folder = Path(self.build_temp, "kernelwright", f"{backend}-extensions").absolute()
            self._build([(ext, replace(job, folder=folder)) for ext, job in group])
            self._built += [ext for ext, _ in group]
        super().build_extensions()

    def build_extension(self, ext: Extension) -> None:
        if not uses_torch(ext):
            super().build_extension(ext)
        elif ext not in self._built:
            self._build([(ext, self._job(ext))])

    def _groups(self) -> dict[str, list[tuple[Extension, Job]]]:
        """The extensions that can be built at once, by backend."""
        # A subclass may prepare each extension, or work on each module, as its turn comes.
        if type(self).build_extension is not BuildExtension.build_extension or link_one_another(self.extensions):
            return {}
        groups: dict[str, dict[str, tuple[Extension, Job]]] = {}
        for ext in self.extensions:
            if uses_torch(ext) and not ext.optional:
                job = self._job(ext)
                groups.setdefault(job.backend(), {}).setdefault(job.name, (ext, job))
        return {backend: list(group.values()) for backend, group in groups.items() if len(group) > 1}

    def _build(self, jobs: list[tuple[Extension, Job]]) -> None:
        destinations = {job.name: Path(self.get_ext_fullpath(ext.name)) for ext, job in jobs}
        earlier = [copy for ext, job in jobs for copy in self._earlier_copies(job, ext, destinations[job.name])]
        if self.force:
            first = jobs[0][1]
            subprocess.run([find_program(), "clean", first.root, "--out", first.folder, "--quiet"], check=False)
        try:
            modules = run_together([job for _, job in jobs])
        except BuildError as error:
            # Left in place, they would be imported or packed as if they matched the sources.
            for copy in earlier:
                copy.unlink()
            raise CompileError(str(error)) from None
        for module in modules:
            destination = destinations[module.name.partition(".")[0]]
            destination.parent.mkdir(parents=True, exist_ok=True)
            # A process that has the old module loaded must keep seeing it whole.
            draft = destination.with_name(f".{destination.name}.partial")
            shutil.copy2(module, draft)
            draft.replace(destination)

    def _earlier_copies(self, job: Job, ext: Extension, destination: Path) -> set[Path]:
        """The modules, in the build tree and in place, that are copies of the last one that we built."""
        build_py: Any = self.get_finalized_command("build_py")
        package = self.get_ext_fullname(ext.name).rpartition(".")[0]
        places = {destination.absolute(), Path(build_py.get_package_dir(package), destination.name).absolute()}
        built = list(job.folder.glob("*/*.so"))
        return {place for place in places if place.is_file() and any(filecmp.cmp(place, ours) for ours in built)}

    def _job(self, ext: Extension) -> Job:
        given: Any = ext.extra_compile_args
        flags = given if isinstance(given, dict) else {"cxx": given, "nvcc": given}
        sources = originals(map(str, ext.sources))
        macros: list[tuple[str | None, ...]] = [
            *self.compiler.macros,
            *ext.define_macros,
            *((name,) for name in ext.undef_macros),
        ]
        defines = ["=".join(str(part) for part in macro if part is not None) for macro in macros if len(macro) == 2]
        undefines = [f"-U{macro[0]}" for macro in macros if len(macro) == 1]
        python_flags = [flag for flag in self.compiler.compiler_so[1:] if not flag.startswith(C_ONLY)]
        # With a launcher such as ccache in CC, the second word is still a program.
        while python_flags and not python_flags[0].startswith("-"):
            del python_flags[0]
        device_link = [flag for flag in flags.get("nvcc_dlink", []) if flag.startswith(("-l", "-L"))]
        run_paths = [*ext.runtime_library_dirs, *self.compiler.runtime_library_dirs]
        jobs = [] if isinstance(self.parallel, bool) or not self.parallel else ["--jobs", str(self.parallel)]
        return Job(
            name=ext.name.rpartition(".")[2],
            root=Path.cwd(),
            folder=Path(self.build_temp, "kernelwright", self.get_ext_fullname(ext.name)).absolute(),
            sources=sources,
            is_for_gpu=any(map(is_device_source, sources)) or any(name in ext.libraries for name in GPU_LIBRARIES),
            include=[*map(str, ext.include_dirs), *self.compiler.include_dirs],
            defines=[*defines, *([limited_api()] if ext.py_limited_api else [])],
            host_flags=[*python_flags, *undefines, *flags.get("cxx", [])],
            device_flags=[*undefines, *flags.get("nvcc", []), *(["-rdc=true"] if "nvcc_dlink" in flags else [])],
            link_flags=[
                *(f"-L{folder}" for folder in [*ext.library_dirs, *self.compiler.library_dirs]),
                *(word for folder in run_paths for word in ("-Xlinker", "-rpath", "-Xlinker", folder)),
                *ext.extra_link_args,
                *device_link,
            ],
            libraries=[
                *absolute(ext.extra_objects),
                *(name for name in [*ext.libraries, *self.compiler.libraries] if name not in GPU_LIBRARIES),
            ],
            arguments=[*jobs, *(["--debug"] if self.debug else [])],
        )
