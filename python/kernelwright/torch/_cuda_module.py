"""What `torch.cuda` answers while a device is emulated, or while a setup script is told that there is one."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

NAME = "kernelwright emulator"
CAPABILITY = (8, 0)
MEMORY = 16 << 30
TENSOR_KINDS = "Double Float Half BFloat16 Long Int Short Char Byte Bool"


def always(value: object) -> Any:
    """A new function each time, since torch's compiler tells them apart by identity."""
    return lambda *_, **__: value


class Scope(contextlib.nullcontext):  # type: ignore[type-arg]
    """There is one device and one stream, so choosing either changes nothing."""

    def __init__(self, *_: object, **__: object) -> None:
        super().__init__(self)


class Event:
    def __init__(self, *_: object, **__: object) -> None:
        self.record()

    def record(self, stream: object = None) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end_event: Event) -> float:
        return (end_event._time - self._time) * 1000

    synchronize = wait = always(None)
    query = always(True)


class Stream(Scope):
    cuda_stream = 0
    synchronize = wait_stream = wait_event = always(None)
    query = always(True)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event


def questions() -> dict[str, Any]:
    """The functions by which code asks whether there is a device, and which."""
    major, minor = CAPABILITY
    properties = SimpleNamespace(
        name=NAME, major=major, minor=minor, total_memory=MEMORY, multi_processor_count=8, warp_size=32
    )
    return {
        "is_available": always(True),
        "device_count": always(1),
        "current_device": always(0),
        "get_device_name": always(NAME),
        "get_device_capability": always(CAPABILITY),
        "get_device_properties": always(properties),
    }


def tensor_type(torch: Any, name: str) -> str:
    """`torch.cuda.FloatTensor` and its kin. `Tensor.type` takes it for a name, and `isinstance` for a class."""

    class TensorType(str):
        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return getattr(torch, name)(*args, **{**kwargs, "device": "cpu"}).cuda()

        def __instancecheck__(self, value: Any) -> bool:
            return isinstance(value, torch.Tensor) and bool(value.type() == self)

    return TensorType(f"torch.cuda.{name}")


def new_storage(torch: Any) -> Any:
    """`deepcopy` and `torch.load` make a storage by its device, and this torch's constructor knows only the CPU."""
    original = torch.UntypedStorage.__new__

    def new(cls: type, *args: Any, **kwargs: Any) -> Any:
        if torch.device(kwargs.get("device") or "cpu").type != "cuda":
            return original(cls, *args, **kwargs)
        return torch.empty(0, dtype=torch.uint8).set_(original(cls, *args)).cuda().untyped_storage()

    return staticmethod(new)


@contextlib.contextmanager
def emulated(torch: Any) -> Iterator[None]:
    # All work is finished when its call returns, and the CPU's generator serves the device too.
    idle = "_lazy_init init synchronize set_device set_stream empty_cache reset_peak_memory_stats"
    idle += " reset_max_memory_allocated manual_seed manual_seed_all seed seed_all"
    counters = "memory_allocated max_memory_allocated memory_reserved max_memory_reserved"
    replacements = {
        **questions(),
        **{name: always(None) for name in idle.split()},
        **{name: always(0) for name in counters.split()},
        **{name: type(name, (Scope,), {}) for name in ["device", "device_of", "stream"]},
        **{name: always(Stream()) for name in ["current_stream", "default_stream"]},
        **{name: always(True) for name in ["is_initialized", "is_bf16_supported"]},
        **{f"{kind}Tensor": tensor_type(torch, f"{kind}Tensor") for kind in TENSOR_KINDS.split()},
        "is_current_stream_capturing": always(False),
        "mem_get_info": always((MEMORY, MEMORY)),
        "get_rng_state": lambda device=0: torch.get_rng_state(),
        "set_rng_state": lambda new_state, device=0: torch.set_rng_state(new_state),
        "Event": Event,
        "Stream": Stream,
    }
    storages = mock.patch.object(torch.UntypedStorage, "__new__", new_storage(torch))
    with mock.patch.multiple(torch.cuda, **replacements), storages:
        yield
