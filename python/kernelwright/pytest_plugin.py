"""`pytest --kernelwright-emulate`. pytest loads this wherever the package is installed, so it imports little."""

from __future__ import annotations

import contextlib

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--kernelwright-emulate", action="store_true", help='emulate the device "cuda" on the CPU')


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A `conftest.py` may already ask whether there is a GPU."""
    if not early_config.known_args_namespace.kernelwright_emulate:
        return
    from .torch import BuildError, emulate

    blocks = contextlib.ExitStack()
    early_config.add_cleanup(blocks.close)
    try:
        blocks.enter_context(emulate())
    except BuildError as error:
        raise pytest.UsageError(str(error)) from None
