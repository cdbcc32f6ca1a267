"""Runs the parts of a bundle in torch: the back end for a GPU and for training."""

from threading import Lock
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from vfdesk.modelling.bundle import Bundle
from vfdesk.modelling.network.network import Network

_LEAST_FREE_BYTES = 10**9


def cuda_obstacle() -> str:
    """Says why the GPU cannot be used, or gives "" if it can.

    It tries the GPU, because torch calls one available even if it has no code for a model so old.
    """
    if not torch.cuda.is_available():
        return "this torch was built without CUDA, or for a newer driver"
    try:
        if torch.cuda.mem_get_info()[0] < _LEAST_FREE_BYTES:
            return "its memory is full"
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        return "its memory is full" if "out of memory" in str(error) else "it is too old for this torch"
    return ""


class TorchBackend:
    _flagging = Lock()  # cuDNN's flags belong to the process, and a batch has several threads

    def __init__(self, network: Network) -> None:
        self.network = network.eval()
        self._device = next(network.parameters()).device

    @classmethod
    def of(cls, bundle: Bundle, device: str) -> Self:
        network = Network(bundle.card.architecture)
        for part, module in network.items():
            arrays = bundle.arrays(f"{part}.safetensors")
            try:
                module.load_state_dict({name: torch.from_numpy(values) for name, values in arrays.items()})
            except RuntimeError:
                raise bundle.unusable(f"{part}.safetensors") from None
        return cls(network.to(device))

    def run(self, part: str, *inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        tensors = (torch.from_numpy(np.array(values, dtype=np.float32)).to(self._device) for values in inputs)
        # TF32, cuDNN's default, rounds to ten bits: too coarse to agree with the CPU.
        with (
            self._flagging,
            torch.inference_mode(),
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
        ):
            return self.network[part](*tensors).cpu().numpy()
