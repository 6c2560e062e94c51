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
from uno_env._checks import brief

_LOOPBACK = "127.0.0.1"
_LOOPBACK_INTERFACES = ("lo", "lo0")


class Processes(NamedTuple):
    """This process's rank, and the number of processes. Every process must make the calls that communicate."""

    rank: int = 0
    size: int = 1

    @classmethod
    def launched(cls) -> "Processes":
        """This process alone, unless `torchrun` started it or the caller has joined a process group."""
        if not distributed.is_available():
            return cls()
        if distributed.is_torchelastic_launched() and not distributed.is_initialized():
            _join_process_group()
        if not distributed.is_initialized():
            return cls()
        return cls(distributed.get_rank(), distributed.get_world_size())

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def device(self, name: str) -> torch.device:
        """The device of that name, once it has been tried. Plain "cuda" is each process's own GPU."""
        full_name = name
        if name == "cuda" and self.size > 1:
            full_name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
        try:
            trial = torch.zeros(1, device=full_name)
            trial.add(1).cpu()
        except (RuntimeError, AssertionError, ImportError, TypeError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"Cannot use the device {brief(name)}: {cause}. Try --device cpu.") from None
        return trial.device

    def share(self, total: int) -> range:
        """This process's part of `range(total)`."""
        return range(total * self.rank // self.size, total * (self.rank + 1) // self.size)

    def gather(self, numbers: ArrayLike) -> NDArray[Any]:
        """Return every process's numbers, as floats with a row for each rank."""
        rows = np.zeros((self.size, *np.shape(numbers)))
        rows[self.rank] = numbers
        if self.size > 1:
            distributed.all_reduce(torch.from_numpy(rows))
        return rows

    def broadcast(self, number: int) -> int:
        """Return the first process's number, which must be under 2**53."""
        return int(self.gather(number)[0])

    def wait_for_all(self) -> None:
        self.gather(0)

    def data_parallel(self, module: nn.Module) -> nn.Module:
        """Give the module the first process's weights, and wrap it so that its gradients are averaged over all."""
        if self.size == 1:
            return module
        self.share_buffers(module)
        return nn.parallel.DistributedDataParallel(module, broadcast_buffers=False, gradient_as_bucket_view=True)

    def share_buffers(self, module: nn.Module) -> None:
        """Give every process the first one's buffers, such as the statistics of batch normalisation."""
        if self.size > 1:
            for buffer in module.buffers():
                distributed.broadcast(buffer, src=0)

    def backward(self, loss: torch.Tensor, module: nn.Module) -> None:
        """Compute the gradients of the loss."""
        if self.size == 1:
            loss.backward()
            return
        # Averaging waits for every weight's gradient. Adding a zero to each is quicker than finding the unused ones.
        weights = [weight for weight in module.parameters() if weight.requires_grad]
        zeros = [torch.zeros_like(weight) for weight in weights]
        torch.autograd.backward([loss, *weights], [torch.ones_like(loss), *zeros])


ONE_PROCESS = Processes()


def _join_process_group() -> None:
    """Meet the other processes. If all are on one machine, they listen only on its loopback address."""
    rank = int(os.environ["RANK"])
    size = int(os.environ["WORLD_SIZE"])
    store = None
    if size == int(os.environ["LOCAL_WORLD_SIZE"]):
        stay_on_loopback()
        if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True":  # Otherwise torchrun already has a store.
            store = _loopback_store(rank, size, int(os.environ["MASTER_PORT"]))
    backend = "gloo"
    if torch.cuda.is_available() and distributed.is_nccl_available():
        backend = "cpu:gloo,cuda:nccl"
    distributed.init_process_group(backend, store=store, rank=rank, world_size=size)
    atexit.register(distributed.destroy_process_group)


def _loopback_store(rank: int, size: int, port: int) -> Any:
    is_host = rank == 0
    listener = socket.create_server((_LOOPBACK, port)).detach() if is_host else None
    return distributed.TCPStore(_LOOPBACK, port, size, is_host, master_listen_fd=listener)  # type: ignore[attr-defined]


def stay_on_loopback() -> None:
    """Keep torch from listening on the machine's outside address."""
    for _, name in socket.if_nameindex():
        if name in _LOOPBACK_INTERFACES:
            os.environ.setdefault("GLOO_SOCKET_IFNAME", name)
            os.environ.setdefault("NCCL_SOCKET_IFNAME", name)
