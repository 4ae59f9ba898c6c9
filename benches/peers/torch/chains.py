#!/usr/bin/env python3
"""The chains of benches/src/bin/ours/chains.rs, under `torch.compile`.

It times and reports as benches/src/sample.rs does.
"""

import sys
import time
from collections.abc import Callable

import torch

LARGE, SMALL, SAMPLES = 1 << 26, 4096, 9

Work = Callable[[torch.Tensor], torch.Tensor]


def four_kernels(x: torch.Tensor) -> torch.Tensor:
    shifted = x * 2 + 1
    return torch.clamp(shifted * shifted, max=100)


def two_and_sum(x: torch.Tensor) -> torch.Tensor:
    return (x * 2 + 1).sum()


def measure(work: Work, length: int, steps: int) -> list[float]:
    """The seconds of one step in each sample. A sample is a batch of steps and one wait."""
    x = torch.randint(0, 8, (length,), device="cuda").float()
    compiled = torch.compile(work, dynamic=False)
    if not torch.allclose(compiled(x).double(), work(x.double()), rtol=1e-5):
        sys.exit("the result is wrong")
    samples = []
    for _ in range(SAMPLES + 1):
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(steps):
            compiled(x)
        torch.cuda.synchronize()
        samples.append((time.perf_counter() - began) / steps)
    return samples[1:]


MEASURES: dict[str, tuple[Work, int, int]] = {
    "chain": (four_kernels, LARGE, 10),
    "short_chain": (four_kernels, SMALL, 2500),
    "chain_and_sum": (two_and_sum, LARGE, 10),
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(name, *measure(*MEASURES[name]))
