"""Triton's kernels on buffers that do not come from PyTorch."""

import numpy as np
import pytest
import triton
import triton.language as tl
from numba import cuda


class Buffer:
    def __init__(self, host):
        self.array = cuda.to_device(host)
        self.dtype = host.dtype

    def data_ptr(self):
        return self.array.__cuda_array_interface__["data"][0]


@triton.jit
def add(a, b, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(a + i, mask=i < n) + tl.load(b + i, mask=i < n), mask=i < n)


@triton.jit
def double(cells, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(cells + i, 2 * tl.load(cells + i, mask=i < n), mask=i < n)


@triton.jit
def softmax(rows, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = tl.load(rows + tl.program_id(0) * n + i, mask=i < n, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * n + i, powers / tl.sum(powers), mask=i < n)


@triton.jit
def product(a, b, out, n, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for first in range(0, n, BLOCK):
        k = first + tl.arange(0, BLOCK)
        total += tl.dot(tl.load(a + rows * n + k[None, :]), tl.load(b + k[:, None] * n + columns))
    tl.store(out + rows * n + columns, total)


@triton.jit
def count(total):
    tl.store(total, tl.load(total) + 1)  # The race.


def test_add():
    a, out = Buffer(np.arange(1000, dtype=np.float32)), Buffer(np.zeros(1000, np.float32))
    add[(4,)](a, a, out, 1000, BLOCK=256)
    assert (out.array.copy_to_host() == 2 * np.arange(1000)).all()


def test_small_blocks_in_place():  # Spare threads load too, and drop what they get.
    cells = Buffer(np.arange(100, dtype=np.float32))
    double[(7,)](cells, 100, BLOCK=16)
    assert (cells.array.copy_to_host() == 2 * np.arange(100)).all()


def test_softmax():
    rows = np.random.default_rng(1).normal(size=(5, 781)).astype(np.float32)
    out = Buffer(np.zeros_like(rows))
    softmax[(5,)](Buffer(rows), out, 781, BLOCK=1024)
    assert out.array.copy_to_host() == pytest.approx(np.exp(rows) / np.exp(rows).sum(1, keepdims=True), rel=1e-5)


@pytest.mark.parametrize("block", [32, 64])  # mma, and wgmma behind a pipeline of copies.
def test_product(block):
    a, b = np.random.default_rng(2).integers(-4, 5, (2, 256, 256)).astype(np.float16)
    left, right, out = Buffer(a), Buffer(b), Buffer(np.zeros((256, 256), np.float32))
    product[(256 // block, 256 // block)](left, right, out, 256, BLOCK=block)
    assert (out.array.copy_to_host() == a.astype(np.float32) @ b.astype(np.float32)).all()


def test_race():
    total = Buffer(np.zeros(1, np.int32))
    count[(2,)](total)
    assert total.array.copy_to_host()[0] > 0
