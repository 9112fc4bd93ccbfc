"""PyCUDA's source modules, arrays and generated kernels."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray
from pycuda.compiler import SourceModule

REVERSE = """
__global__ void reverse(char waits, int* cells) {
  __shared__ int shared[%(size)d];
  shared[threadIdx.x] = cells[threadIdx.x];
  if (waits) __syncthreads();
  cells[threadIdx.x] = shared[blockDim.x - 1 - threadIdx.x];  // The race.
}
"""


def reversed_row(waits):
    row = np.arange(64, dtype=np.int32)
    SourceModule(REVERSE % {"size": 64}).get_function("reverse")(np.int8(waits), driver.InOut(row), block=(64, 1, 1))
    return row


def test_source_module():
    assert (reversed_row(True) == np.arange(63, -1, -1)).all()


def test_arrays():
    host = np.arange(1200, dtype=np.float32).reshape(30, 40)
    start, stop = driver.Event().record(), driver.Event()
    array = gpuarray.to_gpu(host)
    assert ((2 * array + 1).get() == 2 * host + 1).all()
    assert (array[2:20:3, 5:9].get() == host[2:20:3, 5:9]).all()
    assert stop.record().synchronize().time_since(start) > 0


def test_race():
    assert reversed_row(False)[63] == 0
