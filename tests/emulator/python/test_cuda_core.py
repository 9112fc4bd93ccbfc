"""cuda.core's programs, memory and launches."""

import numpy as np
from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, ProgramOptions, launch

SOURCE = r"""
template <class T>
__global__ void reverse(T* cells, bool waits) {
  __shared__ T shared[64];
  shared[threadIdx.x] = cells[threadIdx.x];
  if (waits) __syncthreads();
  cells[threadIdx.x] = shared[63 - threadIdx.x];  // The race.
}
"""


def reversed_row(waits):
    device = Device()
    device.set_current()
    stream = device.create_stream()
    program = Program(SOURCE, code_type="c++", options=ProgramOptions(arch=f"sm_{device.arch}"))
    kernel = program.compile("cubin", name_expressions=["reverse<int>"]).get_kernel("reverse<int>")
    pinned, cells = LegacyPinnedMemoryResource().allocate(256), device.allocate(256, stream=stream)
    row = np.from_dlpack(pinned).view(np.int32)
    row[:] = np.arange(64)
    cells.copy_from(pinned, stream=stream)
    launch(stream, LaunchConfig(grid=1, block=64), kernel, cells, waits)
    cells.copy_to(pinned, stream=stream)
    stream.sync()
    return row.copy()


def test_program():
    assert (reversed_row(True) == np.arange(63, -1, -1)).all()


def test_race():
    assert reversed_row(False)[63] == 0
