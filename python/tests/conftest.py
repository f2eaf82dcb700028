"""The tests drive the real program: MEMPOLICY_BINARY, or else `mempolicy` on PATH."""

import subprocess
from pathlib import Path

import pytest

from mempolicy._bridge import find_binary

CONFIG = """
seeds = [3, 4]

[stream]
kind = "drift"
options = { train = 3, validation = 1, test = 3, messages = 120 }

[budget]
memory = 256
context = 64

[agent]
parts = false
search = "wide"
evict_sample = 7

[[policy]]
name = "fifo"
tune = "none"

[[policy]]
name = "linucb"
episodes = 6
without_features = ["words"]
"""


@pytest.fixture(scope="session")
def mempolicy_command():
    def command(*args):
        return subprocess.run([find_binary(), *args], check=True, stdout=subprocess.PIPE, text=True).stdout

    return command


@pytest.fixture(scope="session")
def config(tmp_path_factory) -> Path:
    path = tmp_path_factory.mktemp("config") / "small.toml"
    path.write_text(CONFIG)
    return path


@pytest.fixture(scope="session")
def run(config, mempolicy_command) -> Path:
    mempolicy_command("run", config, "--out", config.parent / "run")
    return config.parent / "run"
