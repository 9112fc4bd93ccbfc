"""Numba kernels for curail-run. With the argument `race`, one of them lacks its barrier."""

import sys

import numpy as np
from numba import cuda, uint32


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
    shared[t] = cells[t]  # The write.
    if waits:
        cuda.syncthreads()
    cells[t] = shared[63 - t]  # The read.


grid = np.arange(32, dtype=np.uint32).reshape(4, 8)
shared_atomic_add[1, (4, 8)](grid)
assert (grid.ravel() == np.arange(1, 33)).all()

row = cuda.to_device(np.arange(64, dtype=np.uint32))
reverse[1, 64](row, sys.argv[1:] != ["race"])
print("first", row.copy_to_host()[0])
