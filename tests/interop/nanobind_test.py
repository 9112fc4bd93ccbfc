#!/usr/bin/env python3
"""The nanobind example, which must be on the path.

    nanobind_test.py Protocol     needs NumPy, and runs on the simulator too
    nanobind_test.py Libraries    needs a GPU, PyTorch, CuPy and JAX
"""
import ctypes
import faulthandler
import gc
import os
import time
import unittest

import arrays

SLOW_CYCLES = 100_000_000


class Recorder:
    """A producer from before DLPack 1, which notes the stream that it is asked for."""

    def __init__(self, tensor):
        self.tensor, self.streams = tensor, []

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.tensor.__dlpack__(stream=stream)


def disguised(capsule):
    """Makes a capsule of NumPy's claim a CUDA device."""
    pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
    pointer_in.restype, pointer_in.argtypes = ctypes.c_void_p, (ctypes.py_object, ctypes.c_char_p)
    device_type_offset = 40
    ctypes.c_int.from_address(pointer_in(capsule, b"dltensor_versioned") + device_type_offset).value = 2
    return capsule


class Protocol(unittest.TestCase):
    def test_a_returned_tensor_is_an_argument(self):
        matrix = arrays.hilbert(2, 3)
        self.assertEqual((matrix.shape, matrix.__dlpack_device__()), ((2, 3), (2, 0)))
        self.assertEqual(arrays.at(arrays.add(matrix, matrix), 1, 2), 0.5)
        arrays.fill(matrix, 7)
        self.assertEqual(arrays.at(matrix, 0, 1), 7)
        arrays.twice(matrix)
        self.assertEqual(arrays.at(matrix, 0, 1), 14)
        self.assertEqual(arrays.add(arrays.hilbert(0, 3), arrays.hilbert(0, 3)).shape, (0, 3))

    def test_the_producer_is_told_the_stream(self):
        producer = Recorder(arrays.hilbert(1, 1))
        self.assertEqual(arrays.at(producer, 0, 0), 1)
        self.assertEqual(producer.streams, [1])

    def test_a_copy_is_not_written(self):
        class Copying(Recorder):
            def __dlpack__(self, stream, max_version, copy=None):
                self.streams.append(copy)
                return disguised(numpy.zeros((1, 1), numpy.float32).__dlpack__(max_version=max_version, copy=True))

        import numpy

        producer = Copying(arrays.hilbert(1, 1))
        with self.assertRaisesRegex(RuntimeError, "is a copy, so its owner would see no write"):
            arrays.fill(producer, 1)
        self.assertEqual(producer.streams, [False])

    def test_refusals(self):
        import numpy

        with self.assertRaisesRegex(RuntimeError, "the tensor is on the CPU, and the view wants a CUDA device"):
            arrays.fill(numpy.zeros((2, 2), numpy.float32), 1)
        with self.assertRaises(TypeError):
            arrays.fill([[1.0]], 1)
        with self.assertRaisesRegex(RuntimeError, "index 2 is outside extent 2 of axis 0"):
            arrays.at(arrays.hilbert(2, 2), 2, 0)
        for request in {"copy": True}, {"dl_device": (1, 0)}:
            with self.assertRaisesRegex(BufferError, "never copied"):
                arrays.hilbert(1, 1).__dlpack__(**request)

    if arrays.is_checked:

        def test_a_fault_is_raised_by_its_own_call(self):
            matrix = arrays.hilbert(2, 2)
            with self.assertRaisesRegex(RuntimeError, "index 9 is outside extent 2 of axis 0 in set"):
                arrays.set(matrix, 9, 0, 5)
            arrays.set(matrix, 1, 0, 5)
            self.assertEqual(arrays.at(matrix, 1, 0), 5)

    def test_a_read_only_array_is_refused_for_writing(self):
        import numpy

        class Disguised:
            """A read-only NumPy array whose capsule claims a CUDA device."""

            def __dlpack_device__(self):
                return 2, 0

            def __dlpack__(self, stream, max_version):
                return disguised(numpy.broadcast_to(numpy.float32(0), (1, 1)).__dlpack__(max_version=max_version))

        with self.assertRaisesRegex(RuntimeError, "is read-only, and the view wants a writable one"):
            arrays.fill(Disguised(), 1)


class Libraries(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        global cupy, torch
        import cupy
        import torch

    def test_either_library_gives_and_adopts(self):
        left = torch.randn(50, 60, device="cuda").t()[::2, 3:43]
        right = cupy.arange(80 * 33, dtype=cupy.float32).reshape(80, 33)[::2, 2:32].T
        wanted = left + torch.from_dlpack(right)
        total = arrays.add(left, right)
        in_torch, in_cupy = torch.from_dlpack(total), cupy.from_dlpack(total)
        del total
        gc.collect()
        self.assertEqual(in_torch.data_ptr(), in_cupy.data.ptr)
        self.assertTrue(torch.equal(in_torch, wanted))
        del in_torch
        self.assertEqual(in_cupy.tolist(), wanted.tolist())

    def test_writing_in_place(self):
        for library, whole in (torch, torch.zeros(4, 6, device="cuda")), (cupy, cupy.zeros((4, 6), cupy.float32)):
            with self.subTest(library.__name__):
                arrays.fill(whole.T[1::2, :3], 1)
                self.assertEqual(whole.tolist(), [[0, 1] * 3] * 3 + [[0] * 6])

    def test_refusals(self):
        for array, message in (
            (torch.zeros(2, 2, device="cuda").half(), "elements of float16, and the view wants float32"),
            (cupy.zeros((2, 2, 2), cupy.float32), "has rank 3, and the view wants rank 2"),
            (torch.zeros(1, 2, device="cuda").expand(3, 2), "may alias along axis 0"),
            (torch._neg_view(torch.zeros(2, 2, device="cuda")), "negated or conjugated lazily"),
        ):
            with self.subTest(message), self.assertRaisesRegex(RuntimeError, message):
                arrays.twice(array)

    def test_a_jax_array_is_only_read(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax.numpy

        ones = jax.numpy.ones((2, 2))
        with self.assertRaisesRegex(RuntimeError, "is read-only"):
            arrays.twice(ones)
        self.assertEqual(arrays.at(ones, 1, 1), 1)

    def test_reversed_and_pinned_arrays(self):
        counting = cupy.arange(6, dtype=cupy.float32).reshape(2, 3)
        self.assertEqual(arrays.at(counting[::-1, ::-1], 0, 1), 4)
        pinned = torch.ones(2, 2).pin_memory()
        arrays.twice(pinned)
        self.assertEqual(pinned.tolist(), [[2, 2]] * 2)

    def test_autograd_hears_of_a_write(self):
        weight, values = torch.ones(2, 2, device="cuda", requires_grad=True), torch.ones(2, 2, device="cuda")
        total = (weight * values).sum()
        arrays.twice(values)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            total.backward()

    def test_dropping_a_tensor_lets_a_python_callback_finish(self):
        faulthandler.dump_traceback_later(30, exit=True)
        self.addCleanup(faulthandler.cancel_dump_traceback_later)
        matrix, log = arrays.hilbert(2, 2), []
        cupy.cuda.Stream.null.launch_host_func(lambda _: (time.sleep(0.2), log.append("done")), None)
        del matrix
        self.assertEqual(log, ["done"])

    def test_our_work_follows_the_producers_stream(self):
        values = torch.zeros(8, 8, device="cuda")
        shared = cupy.from_dlpack(values)
        arrays.add(values.fill_(1), values)  # Loading a kernel waits for the device.
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(SLOW_CYCLES)
            total = arrays.add(values.fill_(2), values)
        self.assertEqual(arrays.at(total, 7, 7), 4)
        stream = cupy.cuda.Stream(non_blocking=True)
        with stream:
            with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
                torch.cuda._sleep(SLOW_CYCLES)
                values.fill_(3)
            total = arrays.add(shared, shared)
        self.assertEqual(arrays.at(total, 7, 7), 6)

    def test_so_does_work_on_a_stream_of_our_own(self):
        values = torch.zeros(8, 8, device="cuda")
        for array in values, cupy.from_dlpack(values), values:
            torch.cuda._sleep(SLOW_CYCLES)
            values.fill_(2)
            arrays.twice(array)
            self.assertEqual(values[7, 7].item(), 4)

    def test_pytorch_captures_our_work(self):
        values = torch.zeros(8, 8, device="cuda")
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            arrays.fill(values, 5)
            arrays.set(values, 1, 1, 6)
        self.assertEqual(values.sum().item(), 0)
        graph.replay()
        self.assertEqual(values.sum().item(), 5 * 64 + 1)

    def test_the_consumers_stream_follows_our_work(self):
        first = arrays.hilbert(1, 1)  # Loading a kernel waits for the device, and so does freeing this.
        side, stream = torch.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)
        for context, adopt, is_done in (
            (torch.cuda.stream(side), torch.from_dlpack, side.query),
            (stream, cupy.from_dlpack, lambda: stream.done),
        ):
            torch.cuda._sleep(5 * SLOW_CYCLES)
            matrix = arrays.hilbert(2, 3)
            with context:
                adopted = adopt(matrix)
                self.assertFalse(is_done())
                self.assertEqual(adopted.tolist()[1][2], 0.25)
            del adopted, matrix
        self.assertEqual(first.shape, (1, 1))


if __name__ == "__main__":
    unittest.main()
