#!/usr/bin/env python3
"""Builds torch_operators.cu as a PyTorch extension, and compares its layer norm with PyTorch's."""
from pathlib import Path
from typing import Any

import torch
from torch.utils import cpp_extension

HERE = Path(__file__).resolve().parent


def load(checked: bool = False) -> Any:
    """Returns the operators. A process can load one of the two builds."""
    # PyTorch hides the half types' conversions unless told otherwise, and the layer norm casts them.
    flags = ["-std=c++20", "-O2", "-U__CUDA_NO_HALF_CONVERSIONS__", "-U__CUDA_NO_BFLOAT16_CONVERSIONS__"]
    cpp_extension.load(
        name="curail_example_checked" if checked else "curail_example",
        sources=[str(HERE / "torch_operators.cu")],
        extra_include_paths=[str(HERE.parent), str(HERE.parent.parent / "include")],
        extra_cuda_cflags=flags + (["-DCURAIL_CHECKED"] if checked else []),
        is_python_module=False,
    )
    return torch.ops.curail_example


if __name__ == "__main__":
    rows = torch.randn(4096, 1024, device="cuda", dtype=torch.half)
    weight, bias = torch.randn(2, 1024, device="cuda", dtype=torch.half)
    ours = load().layer_norm(rows, weight, bias, 1e-5)
    theirs = torch.nn.functional.layer_norm(rows, (1024,), weight, bias, 1e-5)
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)
    print("The largest difference from PyTorch's layer norm is", (ours - theirs).abs().max().item())
