"""Finds the program that does the work."""

from __future__ import annotations

import importlib.metadata
import os
import shutil
from pathlib import Path


def script_of(package: str) -> Path | None:
    """The program that a package of the same name installed, even if its environment is not activated."""
    try:
        files = importlib.metadata.files(package) or []
    except importlib.metadata.PackageNotFoundError:
        return None
    paths = (Path(file.locate()).resolve() for file in files if file.name == package)
    return next((path for path in paths if path.is_file()), None)


def find_program() -> Path:
    """`KERNELWRIGHT_PROGRAM`, or the `kernelwright` that came with this package, or the one on `PATH`."""
    found = os.environ.get("KERNELWRIGHT_PROGRAM") or script_of("kernelwright") or shutil.which("kernelwright")
    if not found or not Path(found).is_file():
        raise FileNotFoundError(f"cannot find the program {found or 'kernelwright'}; reinstall it with pip")
    return Path(found)
