#!/usr/bin/env python3
"""Draws __host__ __device__ functions, builds them in three ways, and compares the device with the host.

    generate.py FIRST COUNT [RUNNER]...

Function n is the same on every run. Each program runs under each RUNNER: a path to curail-run, or `gpu`.
"""
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INTEGERS = [sign + width for sign in "su" for width in ("8", "16", "32", "64", "128")]
TYPES = [*INTEGERS, "f32", "f32", "f64", "f64"]
# nvcc's own -O is for the host, whose code is the oracle and stays unoptimised.
BUILDS = {"-O0": ["-Xcicc=-O0", "-Xptxas=-O0"], "-O3": ["-Xcicc=-O3", "-Xptxas=-O3"], "-G": ["-G"]}
IN_A_FILE = 100

INTEGER_FORMS = [f"{name}<@>(#, #)" for name in
                 ("add", "subtract", "multiply", "divide", "modulo", "shift_left", "shift_right", "rotate")]
INTEGER_FORMS += ["@(# & #)", "@(# | #)", "@(# ^ #)", "@(~#)"]
# A call, since g++ 12 folds 0.0 - fabs(x) to -fabs(x), which has the wrong sign at zero.
FLOAT_FORMS = ["(# + #)", "subtract<@>(#, #)", "(# * #)", "(# / #)", "(-#)", "fma(#, #, #)"]
FLOAT_FORMS += [f"{name}(#)" for name in ("sqrt", "fabs", "floor", "ceil", "trunc", "rint")]


class Function:
    def __init__(self, number):
        self.number, self.draw, self.loops = number, random.Random(number), 0
        self.fields = self.draw.choices(TYPES, k=self.draw.randint(1, 4))
        self.places = []

    def constant(self, kind):
        if kind[0] == "f":
            return f"{kind}({self.draw.choice(['0.0', '-0.0', '1.0', '0.5', '-3.25', '1e-39', '1e10', '0.1'])})"
        bits = self.draw.choice([self.draw.randrange(12), 1 << self.draw.randrange(64), self.draw.getrandbits(64)])
        return f"{kind}({self.draw.choice(['', '', '~'])}u128({bits}ull))"

    def value(self, kind, depth):
        choice = self.draw.random()
        if depth == 0 or choice < 0.1:
            alike = [each for each in self.places if each[1] == kind]
            name, held = self.draw.choice(alike if alike and self.draw.random() < 0.7 else self.places)
            if self.draw.random() < 0.2:
                return self.constant(kind)
            return name if held == kind else f"to<{kind}>({name})"
        if choice < 0.25:
            return f"to<{kind}>({self.value(self.draw.choice(TYPES), depth - 1)})"
        if choice < 0.35:
            return f"({self.condition(depth - 1)} ? {self.value(kind, depth - 1)} : {self.value(kind, depth - 1)})"
        first, *rest = self.draw.choice(FLOAT_FORMS if kind[0] == "f" else INTEGER_FORMS).replace("@", kind).split("#")
        return first + "".join(self.value(kind, depth - 1) + each for each in rest)

    def condition(self, depth):
        kind, relation = self.draw.choice(TYPES), self.draw.choice(["<", "<=", ">", ">=", "==", "!="])
        test = f"({self.value(kind, depth)} {relation} {self.value(kind, depth)})"
        if depth > 0 and self.draw.random() < 0.3:
            return f"({test} {self.draw.choice(['&&', '||'])} {self.condition(depth - 1)})"
        return test

    def block(self, depth, may_call):
        return "{\n" + "".join(self.statement(depth, may_call) for _ in range(self.draw.randint(1, 2))) + "}\n"

    def statement(self, depth, may_call):
        choice = self.draw.random() if depth > 0 else 1
        if choice < 0.15:
            return f"if {self.condition(1)} {self.block(depth - 1, may_call)} else {self.block(depth - 1, may_call)}"
        if choice < 0.3:
            self.loops += 1
            i, leave = f"i{self.loops}", self.draw.choice(["break", "continue"])
            return (f"for (u32 {i} = {self.value('u32', 0)} % 7; {i} != 0; --{i}) {{\n"
                    f"if {self.condition(0)} {leave};\n{self.block(depth - 1, may_call)}}}\n")
        if choice < 0.36:
            cases = "".join(f"case {n}: {self.statement(0, False)}{self.draw.choice(['break;', ''])}" for n in range(4))
            return f"switch ({self.value('u8', 0)} % 5) {{\n{cases}}}\n"
        if choice < 0.5 and may_call:
            return f"s = helper_{self.number}(s, {self.value(self.fields[0], 1)});\n"
        name, kind = self.draw.choice(self.places)
        return f"{name} = {self.value(kind, 2)};\n"

    def text(self):
        record = f"record_{self.number}"
        members = [(f"s.m{index}", kind) for index, kind in enumerate(self.fields)]
        lines = [f"struct {record} {{", *(f"{kind} {name[2:]};" for name, kind in members), "};"]
        self.places = [*members, ("x", self.fields[0])]
        inlining = self.draw.choice(["__noinline__", ""])
        lines += [f"{inlining} BOTH {record} helper_{self.number}({record} s, {self.fields[0]} x) {{",
                  self.block(1, False), "return s;\n}"]

        element = self.draw.choice(TYPES)
        variables = [(f"v{index}", self.draw.choice(TYPES)) for index in range(3)]
        cells = [(f"cells[{index}]", element) for index in range(3)]
        lines += [f"BOTH u64 function_{self.number}(u64 a, u64 b, u64 c) {{", f"{record} s; {element} cells[3];"]
        lines += [f"{kind} {name};" for name, kind in variables]
        results = members + variables + cells
        for name, kind in results:
            low, high = self.draw.sample("abc", 2)
            is_raw = kind[0] != "f" or self.draw.random() < 0.4
            lines.append(f"{name} = " + (f"from_bits<{kind}>({low}, {high});" if is_raw else f"{kind}(s16({low})) / 64;"))
        self.places = [*members, *variables, ("cells[a % 3]", element), ("cells[c % 3]", element)]
        lines += [self.statement(2, True) for _ in range(3)]
        return "\n".join([*lines, "u64 digest = 0;", *(f"digest = mix(digest, {name});" for name, _ in results),
                          "return digest;\n}\n"])


def run_batch(numbers, build, runners):
    """Returns what went wrong."""
    checks = " + ".join(f"check(evaluate<function_{n}>, function_{n}, {n})" for n in numbers)
    target = "-arch=sm_90" if "gpu" in runners else "-arch=compute_90"
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "functions.cu"), Path(folder, "functions")
        source.write_text('#include "harness.cuh"\n' + "".join(Function(n).text() for n in numbers) +
                          f"int main() {{ return {checks} == 0 ? 0 : 1; }}\n")
        subprocess.run([os.environ.get("NVCC", "nvcc"), "-std=c++20", "-w", target, "-cudart=shared", "-fmad=false",
                        "-Xcompiler=-ffp-contract=off", f"-I{Path(__file__).parent}", *BUILDS[build], source, "-o",
                        program], check=True)
        runs = [subprocess.run([program] if each == "gpu" else [each, program], capture_output=True, text=True,
                               check=False)
                for each in runners]
    return "".join(f"{build}, {runner}: {run.stdout}{run.stderr}" for runner, run in zip(runners, runs) if run.returncode)


def main(first, count, *runners):
    numbers = range(int(first), int(first) + int(count))
    batches = [(numbers[at:at + IN_A_FILE], build) for at in range(0, len(numbers), IN_A_FILE) for build in BUILDS]
    failures = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for problem in pool.map(lambda batch: run_batch(*batch, runners), batches):
            print(problem, end="", flush=True)
            failures += problem != ""
    print(f"{len(batches) - failures} of {len(batches)} programs agree with the host, on {len(numbers)} functions")
    return failures != 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
