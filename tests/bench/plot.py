#!/usr/bin/env python3
"""plot.py bandwidth.csv docs/bandwidth.svg: draws the copy benchmark's sweep. It needs matplotlib."""
import csv
import sys

import matplotlib.pyplot as plt

with open(sys.argv[1]) as points:
    sizes, *speeds = zip(*([float(cell) for cell in row] for row in csv.reader(points) if int(row[0]) >= 4096))

plt.rcParams["svg.fonttype"] = "none"
figure, panels = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True, layout="constrained")
for panel, title, lines in zip(panels, ["Upload", "Download"], [speeds[:3], speeds[3:]]):
    for line, label in zip(lines, ["curail::memcpy, std::vector", "cudaMemcpy, std::vector", "cudaMemcpy, pinned"]):
        panel.plot(sizes, line, marker=".", label=label)
    panel.set(title=title, xscale="log", ylim=(0, 60))
    panel.set_xticks([2**12, 2**16, 2**20, 2**24, 2**27, 2**30], ["4 KiB", "64 KiB", "1 MiB", "16 MiB", "128 MiB", "1 GiB"])
    panel.minorticks_off()
    panel.grid(alpha=0.3)
panels[0].set_ylabel("GB/s")
panels[0].legend(loc="upper left")
figure.savefig(sys.argv[2], metadata={"Date": None})
