"""Numba's kernels."""

import numpy as np
from numba import cuda, uint32
from numba.cuda.types import float16


@cuda.jit
def shared_atomic_add(cells):
    shared = cuda.shared.array((4, 8), uint32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    shared[tx, ty] = cells[tx, ty]
    cuda.syncthreads()
    cuda.atomic.add(shared, (tx, ty), 1)
    cuda.syncthreads()
    cells[tx, ty] = shared[tx, ty]


@cuda.jit
def reverse(cells, waits):
    shared = cuda.shared.array(64, uint32)
    t = cuda.threadIdx.x
    shared[t] = cells[t]
    if waits:
        cuda.syncthreads()
    cells[t] = shared[63 - t]  # The race.


@cuda.jit
def reverse_in_grid(cells):
    i = cuda.grid(1)
    for _ in range(3):
        other = cells[len(cells) - 1 - i]
        cuda.cg.this_grid().sync()
        cells[i] = other + float16(1)  # Halves are linked from C++.
        cuda.cg.this_grid().sync()


def reversed_row(waits):
    row = cuda.to_device(np.arange(64, dtype=np.uint32))
    reverse[1, 64](row, waits)
    return row.copy_to_host()


def test_shared_atomic_add():
    grid = np.arange(32, dtype=np.uint32).reshape(4, 8)
    shared_atomic_add[1, (4, 8)](grid)
    assert (grid.ravel() == np.arange(1, 33)).all()


def test_barrier():
    assert (reversed_row(True) == np.arange(63, -1, -1)).all()


def test_grid_barrier():
    cells = np.arange(192, dtype=np.float16)
    reverse_in_grid[3, 64](cells)
    assert (cells == np.arange(194, 2, -1)).all()


def test_race():
    assert reversed_row(False)[63] == 0
