#!/usr/bin/env python3
"""Makes permuted 1 GiB tensors contiguous with curail and with PyTorch, beside a plain copy on the device."""
import statistics
import sys
from functools import partial
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/python"))
import torch_example


def cases(size):
    """Shapes of 1 GiB, for elements of `size` bytes, and the order to give their axes."""
    yield "2D transpose", (1, 1, 16384, 65536 // size), (0, 1, 3, 2)
    yield "NCHW to NHWC", (256 // size, 64, 256, 256), (0, 2, 3, 1)
    yield "Swap of two middle axes", (64 // size, 4096, 32, 128), (0, 2, 1, 3)
    yield "2D transpose, odd sides", (1, 1, 16383, 65536 // size + 1), (0, 1, 3, 2)
    yield "NCHW to NHWC, 3 channels", (1364 // size, 3, 512, 512), (0, 2, 3, 1)
    yield "NHWC to NCHW, 3 channels", (1364 // size, 512, 512, 3), (0, 3, 1, 2)


def medians(*sides):
    """Each side's milliseconds on the device. The sides take turns, and the first round only warms up."""
    times = [[] for _ in sides]
    for _ in range(10):
        for side, taken in zip(sides, times):
            start, stop = torch.cuda.Event(True), torch.cuda.Event(True)
            torch.cuda._sleep(1_000_000)  # Keeps the host's part of the call out of the time.
            start.record()
            side()
            stop.record()
            stop.synchronize()
            taken.append(start.elapsed_time(stop))
    return [statistics.median(taken[1:]) for taken in times]


ops = torch_example.load()
print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
print("| Work | curail | `.contiguous()` | Speed against it | Of a plain copy's speed |\n|---|---|---|---|---|")
for dtype in torch.half, torch.float:
    for name, shape, order in cases(dtype.itemsize):
        whole = torch.randn(shape, device="cuda", dtype=dtype)
        source = whole.permute(order)
        found = torch.empty(source.shape, device="cuda", dtype=dtype)
        plain, theirs, ours = medians(partial(found.view(shape).copy_, whole), source.contiguous,
                                      partial(ops.copy, found, source))
        assert torch.equal(found, source)
        print(f"| {name}, {dtype} {shape} | {ours:.3f} ms | {theirs:.3f} ms | {theirs / ours:.2f} x | {plain / ours:.0%} |")
