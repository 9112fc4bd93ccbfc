#!/usr/bin/env python3
"""Breaks one check or wait at a time in a copy of the headers, and expects a test to fail.

    mutate.py checks|waits sim|gpu [part of a header's name or text]

It needs doctest on the include path, or a configured build/test.
"""
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ORDERING, PROGRAMS = "runtime/ordering", "order/programs"
STREAMS, HOST, LIFETIMES = "order/between_streams", "order/host", "order/lifetimes"

# Header, text, replacement, and the test that must notice.
MUTATIONS = {
    "checks": [
        ("core/limits.hpp", "block.z > limits::block_z", "false", "core/core"),
        ("core/limits.hpp", " || grid.z > limits::grid_yz", "", "core/core"),
        ("core/count.hpp", " && is_negative(converted) == is_negative(value)", "", "core/core"),
        ("core/count.hpp", "offset <= size && ", "", "view/view"),
        ("core/check.hpp", "if (status != cudaSuccess) static_cast", "static_cast", "core/core"),
        ("core/check.hpp", " || status == cudaErrorCudartUnloading", "", "sim/machines"),
        ("core/shape.hpp", " && at.z < sides.z", "", "view/checked"),
        ("view/layout.hpp", "needed != count", "needed > count", "view/view"),
        ("view/device_view.hpp", " || pitch % alignof(T) != 0", "", "view/view"),
        ("view/tensor_layout.hpp", "older.stride != continuing", "false", "view/tensor"),
        ("view/tensor_layout.hpp", "most <= INT32_MAX", "true", "view/tensor"),
        ("view/append_view.hpp", "place < rooms_.first.size()", "place <= rooms_.first.size()", "memory/growth"),
        ("copy/strided_overlap.hpp", "step < reach", "step == 0", "copy/strided"),
        ("copy/strided_overlap.hpp", "if (from.steps[axis] > 0)", "if (false)", "copy/strided"),
        ("checked/checked_graph.hpp", " || end > buffer + present_bytes", "", "view/checked_tensor"),
        ("copy/transfer.hpp", "if (overlap(to, from))", "if (false)", "copy/copy"),
        ("copy/transfer.hpp", "to.rank > 1 && from.rank > 1", "false", "copy/copy"),
        ("memory/allocation.hpp", "found.type != type", "false", "memory/owners"),
        ("memory/pooled_allocation.hpp", "device != pool_.device()", "device < 0", "sim/machines"),
        ("memory/managed_buffer.hpp", "device, where) != 0", "device, where) >= 0", "sim/machines"),
        ("runtime/current_device.hpp", " || current == device", "", "sim/machines"),
        ("runtime/current_device.hpp", "const relaxed_capture_mode relaxed;", "", "runtime/graph"),
        ("launch/typed_launch.hpp", "!same(plan.block, sides_of<stated>())", "false", "launch/launch"),
        ("launch/arguments.hpp", "byte_before(address)", "address", "launch/launch"),
        ("launch/preparation.hpp", "kernel.sharedSizeBytes + bytes > most", "bytes > most", "launch/launch"),
        ("launch/preparation.hpp", "grid.size() > most", "grid.size() > most + 1", "kernel/reference"),
    ],
    "waits": [
        ("copy/transfer.hpp", "from, where);\n  call.finish();", "from, where);", ORDERING),
        ("copy/transfer.hpp", "  call.wait();\n  const staging_lease", "  const staging_lease", ORDERING),
        ("copy/transfer.hpp", "if (from_host) call", "if (false) call", ORDERING),
        ("copy/staged_copy.hpp", "cudaEventSynchronize(event)", "cudaSuccess", "copy/staging"),
        ("copy/staged_copy.hpp", "cudaEventQuery(event)", "cudaSuccess", "copy/staging"),
        ("copy/fill.hpp", "enqueue_copy, where);\n  call.finish();", "enqueue_copy, where);", ORDERING),
        ("copy/fill.hpp", '  wait_for_default_stream("a fill", where);', "", ORDERING),
        ("copy/fill.hpp", "  call.wait();", "", ORDERING),
        ("memory/managed_buffer.hpp", "call.finish();\n  }\n}", "}\n}", ORDERING),
        ("order/blocking_call.hpp", "if (!operand.empty() && ", "if (false && ", ORDERING),
        ("memory/stream_buffer.hpp", "if (this->capacity() != 0) stream().wait", "if (false) stream().wait", ORDERING),
        ("memory/allocation.hpp", 'wait_for_device_by_freeing("waiting to move a buffer", where);', "", LIFETIMES),
        ("memory/appender.hpp", "curail::synchronize(where);", "", HOST),
        ("order/waits.hpp", "cudaStreamWaitEvent(stream, found.event, 0)", "cudaSuccess", PROGRAMS),
        ("order/waits.hpp", "cudaEventSynchronize(found.event)", "cudaSuccess", PROGRAMS),
        ("order/waits.hpp", "if (awaits_raw_work)", "if (false)", HOST),
        ("order/uses.hpp", "(earlier != access_mode::read || ", "(earlier != access_mode::read && ", PROGRAMS),
        ("order/uses.hpp", "earlier != access_mode::read || later != access_mode::read", "earlier != access_mode::read", PROGRAMS),
        ("order/uses.hpp", "earlier != access_mode::read || later != access_mode::read", "later != access_mode::read", PROGRAMS),
        ("order/uses.hpp", " || later == access_mode::release", "", LIFETIMES),
        ("order/uses.hpp", "earlier == access_mode::allocate || ", "", LIFETIMES),
        ("order/captures.hpp", "extend_capture_point(stream, each.node)", "cudaSuccess", STREAMS),
        ("order/captures.hpp", "extend_capture_point(stream, end.nodes[index])", "cudaSuccess", STREAMS),
        ("graph/conditional.hpp", "add_edge(after.graph, each.node, node_)", "cudaSuccess", STREAMS),
        ("order/hidden_views.hpp", "accesses.add_variables();", "", STREAMS),
        ("order/hidden_views.hpp", "if (follows_any)", "if (false)", STREAMS),
        ("graph/graph_accesses.hpp", "if (has_raw_work)", "if (false)", HOST),
        ("order/host_access.hpp", "      wait_for_host_access(*record, writes);", "", HOST),
        ("order/ordered_call.hpp", "what == release && accesses_.has_exposed", "false", LIFETIMES),
        ("order/ordered_call.hpp", "if (needs_sealing)", "if (false)", "order/polling"),
        ("order/tracked_memory.hpp", "wait_before_release(tag_, area::everything());", "", "order/devices"),
        ("runtime/timeline_table.hpp", "if (needs_mark)", "if (false)", STREAMS),
        ("runtime/timed_region.hpp", "cudaStreamWaitEvent(stream, end.event, 0)", "cudaSuccess", HOST),
        ("runtime/timed_region.hpp", "cudaStreamWaitEvent(handle, region->start_, 0)", "cudaSuccess", HOST),
        ("memory/pooled_allocation.hpp", "      follow_every_use({});", "", LIFETIMES),
        ("memory/pooled_allocation.hpp", "if (block_ != nullptr) follow_every_use(where);", "", LIFETIMES),
        ("memory/growable.hpp", "if constexpr (is_stream_ordered) next.note_ready(where);", "", LIFETIMES),
        ("runtime/stream.hpp", "stream(cudaStreamDefault,", "stream(cudaStreamNonBlocking,", ORDERING),
        ("runtime/stream_ref.hpp", "cudaStreamWaitEvent(handle_, event, 0)", "cudaSuccess", ORDERING),
        ("runtime/stream_ref.hpp", "cudaStreamSynchronize(handle_)", "cudaSuccess", ORDERING),
        ("runtime/event.hpp", 'cudaEventSynchronize(curail_handle(where))', "cudaSuccess", ORDERING),
        ("runtime/device.hpp", "cudaDeviceSynchronize()", "cudaSuccess", ORDERING),
    ],
}


def build(backend, folder, mutation):
    header, old, new, test = mutation
    shutil.copytree(ROOT / "include", folder)
    path = folder / "curail" / header
    text = path.read_text()
    if old not in text:
        sys.exit(f"{header} no longer has {old!r}")
    path.write_text(text.replace(old, new, 1))
    compiler = {
        "sim": ["g++", f"-I{folder}/curail/sim/cuda", "-Wl,--no-as-needed", ROOT / "build/test/tools/libcurail_sim.so",
                f"-Wl,-rpath,{ROOT}/build/test/tools", "-x", "c++"],
        "gpu": ["nvcc", "--extended-lambda", "-arch=native"],
    }[backend]
    includes = [folder, ROOT / "tests", ROOT / "examples", ROOT / "build/test/_deps/doctest-src"]
    subprocess.run([*compiler, "-std=c++20", "-w", "-DDOCTEST_CONFIG_IMPLEMENT_WITH_MAIN", *(f"-I{i}" for i in includes),
                    ROOT / f"tests/{test}_test.cu", "-o", folder / "test"], check=True)
    return folder / "test"


def main(kind, backend, part=""):
    mutations = [each for each in MUTATIONS[kind] if part in each[0] + each[1]]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = list(pool.map(lambda i: build(backend, Path(scratch, str(i)), mutations[i]), range(len(mutations))))
        survivors = 0
        for program, (header, old, _, _) in zip(programs, mutations):
            noticed = subprocess.run(["timeout", "30", program, "--abort-after=1"], capture_output=True, check=False).returncode != 0
            survivors += not noticed
            print("noticed" if noticed else "NOT NOTICED", header, repr(old))
    print(f"{len(mutations) - survivors} of {len(mutations)} noticed")
    return survivors


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else __doc__)
