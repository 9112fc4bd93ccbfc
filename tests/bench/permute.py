#!/usr/bin/env python3
"""permute.py LIBRARY: makes permuted tensors contiguous with curail and with PyTorch, beside a plain copy."""
import ctypes
import math
import random
import statistics
import sys
from functools import partial

import torch

TYPES = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}


def named_cases():
    """A name, the bytes of an element, a shape of 1 GiB, and the order to give its axes."""
    for size in 1, 2, 4:
        yield "2D transpose", size, (16384, 65536 // size), (1, 0)
        yield "2D transpose, odd sides", size, (16383, 65536 // size + 1), (1, 0)
        yield "Swap of two middle axes", size, (64 // size, 4096, 32, 128), (0, 2, 1, 3)
        for channels in 3, 8, 64:
            images = 4096 // channels // size
            yield f"NCHW to NHWC, {channels} channels", size, (images, channels, 512, 512), (0, 2, 3, 1)
            yield f"NHWC to NCHW, {channels} channels", size, (images, 512, 512, channels), (0, 3, 1, 2)


def seeded_cases():
    """Ranks 2 to 6, of 64 to 256 MiB. The logarithm of the element count is shared among the axes at random."""
    draw = random.Random(30)
    for number in range(200):
        rank, size = 2 + number % 5, 1 << number // 5 % 5
        count = (64 << 20) * 4 ** draw.random() / size
        shares = [draw.random() for _ in range(rank)]
        shape = sorted(max(2, round(count ** (share / sum(shares)))) for share in shares)
        shape[-1] = math.ceil(count / math.prod(shape[:-1]))
        draw.shuffle(shape)
        order = list(range(rank))
        while order == sorted(order):
            draw.shuffle(order)
        yield size, tuple(shape), tuple(order)


def medians(*sides):
    """Each side's milliseconds on the device. The sides take turns, and the first round only warms up."""
    events = [[(torch.cuda.Event(True), torch.cuda.Event(True)) for _ in range(8)] for _ in sides]
    scrub = torch.zeros(128 << 20 >> 2, device="cuda")
    for pairs in zip(*events):
        for side, (start, stop) in zip(sides, pairs):
            scrub.sum()  # So that no side finds another's data in the L2 cache, or has to write it back.
            torch.cuda._sleep(300_000)  # Keeps the host's part of the call out of the time.
            start.record()
            side()
            stop.record()
    torch.cuda.synchronize()
    return [statistics.median(start.elapsed_time(stop) for start, stop in pairs[1:]) for pairs in events]


def copier(library, to, source):
    missing = 6 - source.dim()
    axes = ctypes.c_int64 * 6
    return partial(library.make_contiguous, ctypes.c_void_p(to.data_ptr()), ctypes.c_void_p(source.data_ptr()),
                   ctypes.c_size_t(source.itemsize), axes(*[1] * missing, *source.shape),
                   axes(*[0] * missing, *source.stride()))


def measure(library, size, shape, order):
    """The times of curail, of PyTorch and of a plain copy."""
    whole = torch.randint(256, (math.prod(shape) * size,), device="cuda", dtype=torch.uint8)
    source = whole.view(TYPES[size]).view(shape).permute(order)
    plain, ours, theirs = (torch.zeros_like(whole) for _ in range(3))
    times = medians(copier(library, ours, source), partial(theirs.view(source.dtype).view(source.shape).copy_, source),
                    partial(plain.copy_, whole))
    assert torch.equal(ours, theirs), (size, shape, order)
    return times


def main():
    library = ctypes.CDLL(sys.argv[1])
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    print("| Work | Bytes | curail | Speed against PyTorch | Of a plain copy's speed |\n|---|---|---|---|---|")
    for name, size, shape, order in named_cases():
        ours, theirs, plain = measure(library, size, shape, order)
        print(f"| {name} | {size} | {ours:.3f} ms | {theirs / ours:.2f} x | {plain / ours:.0%} |")
    seeded = [(measure(library, *case), case) for case in seeded_cases()]
    for against, side in ("PyTorch", 1), ("a plain copy", 2):
        speeds = sorted((times[side] / times[0], case) for times, case in seeded)
        print(f"200 seeded shapes, against {against}: median {statistics.median(speed for speed, _ in speeds):.3f},",
              f"{sum(speed < 1 for speed, _ in speeds)} below 1, worst {speeds[0][0]:.3f} for {speeds[0][1]}")


if __name__ == "__main__":
    main()
