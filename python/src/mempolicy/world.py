"""Text worlds for mempolicy's agent.

The program runs this module with the name of a class; see docs/reference/worlds.md.
"""

import importlib
import json
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any


@dataclass
class Task:
    """One task of a world. No actor or policy sees anything but its goal."""

    id: str
    goal: str
    family: str = ""
    difficulty: int = 0
    part: str = ""
    """Is "train", "validation" or "test", or empty to leave the split to the config."""


@dataclass
class Observation:
    """What a world shows. The task is won at a progress of 1, and lost when no command is left."""

    text: str
    commands: list[str]
    progress: float = 0.0


def _load(name: str) -> Any:
    source, _, attribute = name.rpartition(":")
    if source.endswith(".py"):
        sys.path.insert(0, str(Path(source).parent))
        members = runpy.run_path(source)
    else:
        members = vars(importlib.import_module(source))
    if attribute not in members:
        raise LookupError(f"{source} has no class called {attribute}")
    return members[attribute]()


def _plain(answer: Any) -> Any:
    return [asdict(task) for task in answer] if isinstance(answer, Iterable) else asdict(answer)


def _serve(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the program hears it too, and ends this process
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the world prints goes to stderr
    world = None
    for line in sys.stdin.buffer:
        method, *arguments = json.loads(line)
        try:
            if world is None:
                world = _load(name)
            reply = json.dumps({"answer": _plain(getattr(world, method)(*arguments))})
        except Exception:
            reply = json.dumps({"error": traceback.format_exc().strip()})
        print(reply, file=answers, flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
