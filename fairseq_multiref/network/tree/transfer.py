"""From the host's arrays to the device's tensors.

A GPU runs ahead of Python only as long as nothing is read back from it. So whatever decides a tensor's shape, such as
which cells are padding, is worked out on the host in numpy, and sent over.
"""

import numpy as np
import torch
from torch import Tensor


def upload(device: torch.device, *arrays: np.ndarray) -> list[Tensor]:
    """The integer `arrays` as tensors on the device. It takes one copy for all, and doesn't wait for the device."""
    joined = np.concatenate(arrays, axis=None, dtype=np.int64)
    parts = torch.from_numpy(joined).to(device, non_blocking=True).split([array.size for array in arrays])
    return [part.view(array.shape) for part, array in zip(parts, arrays, strict=True)]
