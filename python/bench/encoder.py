"""The encoder's tokens a second on one core, beside ONNX Runtime's. The Go benchmark has the two take turns."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator

from measure import CLONE, Bench, Row

SHAPE = re.compile(r"^BenchmarkBesideONNXRuntime/(\d+)tokens/batch(\d+)(.*)$", re.MULTILINE)


def measure(bench: Bench) -> Iterator[Row]:
    command = ["go", "test", "./internal/encoder", "-run=^$", "-bench=ONNX", f"-benchtime={3 * bench.repeats}x"]
    environment = os.environ | {"MEMPOLICY_ENCODER_PYTHON": sys.executable}
    child = subprocess.run(command, cwd=CLONE, env=environment, stdout=subprocess.PIPE, text=True)
    if child.returncode or not (shapes := SHAPE.findall(child.stdout)):
        raise SystemExit(f"{' '.join(command)} failed:\n{child.stdout}")
    for tokens, batch, figures in shapes:
        words = figures.split()
        ours, theirs = (float(words[words.index(unit) - 1]) for unit in ("tokens/s", "onnx-tokens/s"))
        what = f"encoder tokens/s, texts of {tokens} tokens, {batch} at a time"
        yield Row(what, f"{ours:,.0f}", f"ONNX Runtime: {theirs:,.0f}", ours / theirs, at_least=0.8)
