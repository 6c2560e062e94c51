"""The processes of one run, as `torchrun` starts them. Each plays its share of the tables, and the first writes."""

import atexit
import os
import socket
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import distributed, nn

from uno_env import InputError
from uno_env._toolkit.checks import brief

_LOOPBACK = "127.0.0.1"


class Group(NamedTuple):
    rank: int = 0
    size: int = 1

    @classmethod
    def launched(cls) -> "Group":
        """This process alone, unless `torchrun` started it or the caller has joined a process group."""
        if not distributed.is_available():
            return cls()
        if distributed.is_torchelastic_launched() and not distributed.is_initialized():
            _join(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "MASTER_PORT")))
        return cls(distributed.get_rank(), distributed.get_world_size()) if distributed.is_initialized() else cls()

    def device(self, name: str) -> torch.device:
        """Plain "cuda" is each process's own GPU."""
        own = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" and self.size > 1 else name
        try:
            return torch.zeros(1, device=own).add(1).cpu().to(own).device
        except (RuntimeError, AssertionError, ImportError, TypeError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"Cannot use the device {brief(name)}: {cause}. Try --device cpu.") from None

    def share(self, total: int) -> range:
        return range(total * self.rank // self.size, total * (self.rank + 1) // self.size)

    def gathered(self, numbers: ArrayLike) -> NDArray[Any]:
        """Every process's numbers, by rank."""
        rows = np.zeros((self.size, *np.shape(numbers)))
        rows[self.rank] = numbers
        if self.size > 1:
            distributed.all_reduce(torch.from_numpy(rows))
        return rows

    def averaging(self, module: nn.Module) -> nn.Module:
        """The module, with the first process's weights, and gradients that are averaged over all."""
        return nn.parallel.DistributedDataParallel(module, gradient_as_bucket_view=True) if self.size > 1 else module

    def backward(self, loss: torch.Tensor, module: nn.Module) -> None:
        """Averaging waits for every weight's gradient. Giving each a zero is quicker than finding the unused ones."""
        weights = [own for own in module.parameters() if own.requires_grad] if self.size > 1 else []
        torch.autograd.backward([loss, *weights], [torch.ones_like(loss), *map(torch.zeros_like, weights)])


ALONE = Group()


def _join(rank: int, size: int, local_size: int, port: int) -> None:
    """Processes that are all on one machine listen only on its loopback address."""
    store = None
    if size == local_size:
        stay_on_loopback()
        if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True":  # Else torchrun already has a store.
            listener = None if rank else socket.create_server((_LOOPBACK, port)).detach()
            store = distributed.TCPStore(_LOOPBACK, port, size, not rank, master_listen_fd=listener)  # type: ignore[attr-defined]
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and distributed.is_nccl_available() else "gloo"
    distributed.init_process_group(backend, store=store, rank=rank, world_size=size)
    atexit.register(distributed.destroy_process_group)


def stay_on_loopback() -> None:
    """Otherwise torch listens on the machine's outside address."""
    for name in (name for _, name in socket.if_nameindex() if name in ("lo", "lo0")):
        os.environ.setdefault("GLOO_SOCKET_IFNAME", name)
        os.environ.setdefault("NCCL_SOCKET_IFNAME", name)
