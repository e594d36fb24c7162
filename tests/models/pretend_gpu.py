"""A GPU for a machine with none. It computes on the CPU, and refuses what CUDA would refuse."""

from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch import Tensor
from torch.multiprocessing.reductions import StorageWeakRef
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CUDA = torch.device("cuda", 0)
_MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "view_as", "expand_as"}


class PretendGpu(TorchFunctionMode):
    """Marks the storage of each tensor that is put on CUDA, or is computed from one that is."""

    def __init__(self):
        super().__init__()
        self._storages = set()
        self.products = []  # the rows and the type of each linear layer's output on it

    def holds(self, tensor):
        with torch._C.DisableTorchFunction():
            return (
                not tensor.is_mkldnn and StorageWeakRef(tensor.untyped_storage()) in self._storages
            )

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if name == "__get__" and self.holds(args[0]):
            told = {"device": CUDA, "is_cuda": True, "is_cpu": False}
            return told.get(function.__self__.__name__) or function(*args)
        if name in ("to", "cpu", "type_as"):
            return self._moved(function, name, args, kwargs)
        if name in ("numpy", "__array__") and self.holds(args[0]):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if name == "_parse_to" or name in _MAY_MIX:
            return function(*args, **kwargs)

        on_gpu = self._where(name, args, kwargs)
        if kwargs.get("device") is not None:
            on_gpu = _is_cuda(kwargs["device"])
            kwargs = kwargs | {"device": "cpu" if on_gpu else kwargs["device"]}
        result = function(*args, **kwargs)
        if on_gpu and name == "as_tensor":
            result = result.clone()
        if on_gpu:
            self._mark(result)
        if on_gpu and name == "linear":
            self.products.append((len(result), result.dtype))
        return result

    def _where(self, name, args, kwargs):
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        there = [self.holds(each) for each in tensors]
        if name in ("__getitem__", "__setitem__") and there[0]:
            return True  # indices may stay on the CPU
        left = [it for it, held in zip(tensors, there, strict=True) if not held and it.dim()]
        if any(there) and left:
            raise RuntimeError(f"{name} was given tensors on two devices, cuda:0 and cpu")
        return any(there)

    def _moved(self, function, name, args, kwargs):
        tensor, *rest = args
        was = wanted = self.holds(tensor)
        for each in (*rest, *kwargs.values()):
            if isinstance(each, Tensor):
                wanted = self.holds(each)
            elif isinstance(each, str | torch.device):
                wanted = _is_cuda(each)
        wanted = wanted and name != "cpu"
        args, kwargs = tree_map(lambda it: "cpu" if _is_cuda(it) else it, (args, kwargs))
        result = function(*args, **kwargs)
        if wanted != was:
            result = result.clone()
        if wanted:
            self._mark(result)
        return result

    def _mark(self, result):
        for each in tree_leaves(result):
            if isinstance(each, Tensor):
                self._storages.add(StorageWeakRef(each.untyped_storage()))


def _is_cuda(device):
    return isinstance(device, str | torch.device) and str(device).startswith("cuda")


@contextmanager
def pretend_gpu():
    real = torch.autocast

    def autocast(device_type, *args, **kwargs):
        return real("cpu", *args, **kwargs)

    with (
        patch("citynav_bt.models.devices._count_gpus", return_value=1),
        patch("torch.autocast", autocast),
        PretendGpu() as gpu,
    ):
        yield gpu
