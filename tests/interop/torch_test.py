#!/usr/bin/env python3
"""The PyTorch example, on a GPU. With CHECKED=1 it tests the checked build."""
import os
import sys
import unittest
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/python"))
import torch_example

CHECKED = os.environ.get("CHECKED") == "1"
ops = torch_example.load(CHECKED)
SLOW_CYCLES = 100_000_000


def random(*shape, dtype=torch.float):
    return torch.randn(*shape, device="cuda").to(dtype)


class Operators(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)

    def check_norm(self, found, rows, weight, bias):
        wanted = torch.nn.functional.layer_norm(rows.float(), weight.shape, weight.float(), bias.float(), 1e-5)
        torch.testing.assert_close(found, wanted.to(rows.dtype))

    def test_layer_norm_agrees_with_pytorch(self):
        for dtype in torch.float, torch.half, torch.bfloat16:
            for count, width in (64, 1024), (5, 4099), (3, 7), (0, 8):
                weight, bias = random(width, dtype=dtype), random(width, dtype=dtype)
                wider = random(2 * count, width + 3, dtype=dtype)
                for rows in wider[:count, :width].contiguous(), wider[::2, 1:-2], wider[:1, :width].expand(count, width):
                    with self.subTest(dtype=dtype, shape=rows.shape, strides=rows.stride()):
                        self.check_norm(ops.layer_norm(rows, weight, bias, 1e-5), rows, weight, bias)

    def test_wrong_tensors_are_refused(self):
        rows, ones = random(8, 8), random(8)
        for arguments, message in (
            ((rows.t(), ones, ones), "argument 1, contiguous_rows needs stride 1 on the last axis, and axis 1 has stride 8"),
            ((rows.double(), ones, ones), "elements of Double, and this call wants Float or Half or BFloat16"),
            ((rows, ones.half(), ones), "elements of Half, and the view wants Float"),
            ((rows[None], ones, ones), "has rank 3, and the view wants rank 2"),
            ((rows, ones.cpu(), ones), "is on cpu, and the view wants a CUDA device"),
        ):
            with self.subTest(message), self.assertRaisesRegex(RuntimeError, message):
                ops.layer_norm(*arguments, 1e-5)

    def test_work_follows_the_current_stream(self):
        weight, bias, source = random(512), random(512), random(16, 512)
        rows = torch.zeros_like(source)
        ops.layer_norm(rows, weight, bias, 1e-5)  # Loading a kernel waits for the device.
        rows.copy_(rows)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(SLOW_CYCLES)
            rows.copy_(source)
            found = ops.layer_norm(rows, weight, bias, 1e-5)
            self.assertEqual(torch.cuda.current_stream().query(), CHECKED)
        torch.cuda.synchronize()
        self.check_norm(found, source, weight, bias)

    def test_calls_that_name_no_stream_follow_it_too(self):
        values, table = torch.zeros(4, device="cuda", dtype=torch.int), random(9, 4)
        picked = lambda: ops.look_up(table, values.long())
        for call, wanted in (lambda: ops.total(values), 28), (lambda: ops.last(values), 7), (picked, table[[7] * 4]):
            for value in 0, 7:  # Loading a kernel waits for the device.
                torch.cuda.synchronize()
                with torch.cuda.stream(torch.cuda.Stream()):
                    torch.cuda._sleep(SLOW_CYCLES)
                    values.fill_(value)
                    found = call()
            torch.cuda.synchronize()
            self.assertEqual(torch.as_tensor(found).tolist(), torch.as_tensor(wanted).tolist())

        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            ops.fill(values, 3)
            found = picked()
            with self.assertRaisesRegex(RuntimeError, "cannot be part of PyTorch's capture"):
                ops.last(values)
        self.assertEqual(values[0].item(), 7)
        graph.replay()
        self.assertTrue(torch.equal(found, table[[3] * 4]))

    def test_writable_views(self):
        weight, values = torch.ones(4, device="cuda", requires_grad=True), torch.ones(4, device="cuda", dtype=torch.int)
        total = (weight * values).sum()
        ops.fill(values, 2)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            total.backward()
        with torch.inference_mode():
            ops.fill(values.clone(), 3)
        with self.assertRaisesRegex(RuntimeError, "may alias along axis 0"):
            ops.fill(values[:1].expand(4), 1)

    def test_a_pinned_tensor_is_ready_when_the_call_returns(self):
        source, found = random(1, 1, 8, 8), torch.zeros(1, 1, 8, 8).pin_memory()
        ops.copy(found, source)
        source += 1
        torch.cuda._sleep(SLOW_CYCLES)
        ops.copy(found, source)
        self.assertEqual(found.tolist(), source.tolist())

    def test_graph_capture(self):
        rows, weight, bias = (random(*shape, dtype=torch.half) for shape in ((32, 256), (256,), (256,)))
        counts = torch.zeros(100_000, device="cuda", dtype=torch.int)
        moved = torch.empty(1, 1, 256, 32, device="cuda", dtype=torch.half)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            found = ops.layer_norm(rows, weight, bias, 1e-5)
            sums = ops.running_sum(counts)
            ops.copy(moved, rows.t()[None, None])
        for _ in range(2):
            rows.copy_(random(32, 256))
            counts.random_(0, 9)
            graph.replay()
            self.check_norm(found, rows, weight, bias)
            self.assertTrue(torch.equal(sums, counts.cumsum(0).int()))
            self.assertTrue(torch.equal(moved[0, 0], rows.t()))

    def test_scratch_comes_from_pytorch(self):
        counts = torch.ones(1 << 20, device="cuda", dtype=torch.int)
        before = torch.cuda.memory_stats()
        sums = ops.running_sum(counts)
        after = torch.cuda.memory_stats()
        self.assertEqual(after["allocation.all.allocated"] - before["allocation.all.allocated"], 2)
        self.assertEqual(after["allocation.all.current"] - before["allocation.all.current"], 1)
        self.assertEqual(sums[-1].item(), 1 << 20)

    def test_sliced_and_transposed_inputs(self):
        table, keys = random(40, 100).t()[::2, 5:], torch.randint(0, 50, (600,), device="cuda")[::3]
        self.assertTrue(torch.equal(ops.look_up(table, keys), table[keys]))
        for dtype in torch.float, torch.half, torch.float8_e4m3fn:
            whole = random(4, 48, 32, 160, dtype=dtype)
            for source in whole.permute(0, 2, 3, 1), whole.transpose(1, 2), whole[1:, ::2, :, 3:].transpose(0, 3):
                found = torch.empty(source.shape, device="cuda", dtype=dtype)
                ops.copy(found, source)
                self.assertTrue(torch.equal(found.float(), source.float()))

    def test_a_tensor_in_an_expandable_segment(self):
        torch._C._accelerator_setAllocatorSettings("expandable_segments:True")
        self.addCleanup(torch._C._accelerator_setAllocatorSettings, "expandable_segments:False")
        source = random(2, 8, 2048, 2048)
        found = torch.empty_like(source)
        self.assertTrue(any(segment["is_expandable"] for segment in torch.cuda.memory_snapshot()))
        ops.copy(found, source.transpose(2, 3))
        self.assertTrue(torch.equal(found, source.transpose(2, 3)))
        table = source.view(-1, 2048)
        self.assertTrue(torch.equal(ops.look_up(table, torch.tensor([32767], device="cuda")), table[-1:]))

    if CHECKED:

        def test_a_bad_index_is_an_exception(self):
            table = random(10, 4)
            source = (torch_example.HERE / "torch_operators.cu").read_text().splitlines()
            line = 1 + next(number for number, text in enumerate(source) if "= table(keys(" in text)
            with self.assertRaisesRegex(RuntimeError, rf"index 10 is outside extent 10 of axis 0 in .*pick_rows.*torch_operators.cu:{line}\)"):
                ops.look_up(table, torch.tensor([3, 10], device="cuda"))
            self.assertTrue(torch.equal(ops.look_up(table, torch.tensor([9], device="cuda")), table[9:]))


if __name__ == "__main__":
    unittest.main()
