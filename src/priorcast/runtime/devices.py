"""Choosing where a network runs."""

import torch

from priorcast.errors import InputError


def usable_device(name: str | torch.device) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"Cannot use device {str(name)!r}: {reason}") from error
    return device
