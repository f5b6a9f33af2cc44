"""Running a network on a GPU when there is one, and carrying on without it when it fails."""

import copy
import os
from collections.abc import Callable
from typing import Generic, TypeVar

import torch
from torch import nn

from processors.encoder import Device
from processors.events import Notice

Network = TypeVar("Network", bound=nn.Module)
Result = TypeVar("Result")

KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16", "LRU_CACHE_CAPACITY": "16"}
"""oneDNN, and PyTorch's wrapper of it, each keep a compiled kernel for 1024 shapes of input.

Speech comes in every length, so those would fill for hours. Both are read at the first convolution.
"""


def choose_device(device: Device) -> torch.device:
    """Also fixes the arithmetic: one CPU thread, small kernel caches, full float32 on a GPU."""
    torch.set_num_threads(1)
    for variable, capacity in KERNEL_CACHES.items():
        os.environ.setdefault(variable, capacity)
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda")


class Accelerated(Generic[Network]):
    """A network on the chosen device. The CPU keeps a copy, as a failed GPU returns nothing."""

    def __init__(self, network: Network, device: Device, *, label: str) -> None:
        self._on_cpu = network
        self._on_gpu: Network | None = None
        self._label = label
        self._failure: str | None = None
        if choose_device(device).type == "cuda":
            try:
                self._on_gpu = copy.deepcopy(network).cuda()
            except (RuntimeError, AssertionError) as error:  # a CPU-only build asserts
                self._fall_back(error)

    def run(self, work: Callable[[Network], Result]) -> Result:
        """`work` must take and return data on the CPU, and be safe to repeat."""
        with torch.inference_mode():
            if self._on_gpu is not None:
                try:
                    return work(self._on_gpu)
                except RuntimeError as error:
                    self._fall_back(error)
            return work(self._on_cpu)

    def notices(self, time: int) -> list[Notice]:
        """Says, once, that the GPU failed."""
        failure, self._failure = self._failure, None
        return [Notice(time=time, text=failure)] if failure else []

    def _fall_back(self, error: Exception) -> None:
        self._on_gpu = None
        cause = str(error).partition("\n")[0].rstrip(".")
        self._failure = f"{self._label} could not use the GPU ({cause}) and runs on the CPU."
