"""Gymnasium environments, results and a client for the mempolicy program."""

from typing import Any

import gymnasium

from ._bridge import MempolicyError
from ._games import Credit, Observation
from .client import AsyncClient, Client, ServerError
from .env import MemoryEnv
from .frames import read_curves, read_episodes, read_results
from .network import Network
from .scoring import Trial, score
from .vector import MemoryVectorEnv

__all__ = [
    "AsyncClient",
    "Client",
    "Credit",
    "MemoryEnv",
    "MemoryVectorEnv",
    "MempolicyError",
    "Network",
    "Observation",
    "ServerError",
    "Trial",
    "read_curves",
    "read_episodes",
    "read_results",
    "score",
]

# Each takes its data, split and budgets from a ready config. A change to the dynamics or the
# reward needs a new version: v0 remembers whole messages, and v1 their parts.
_OWN_DATA = {"config": "quickstart", "memory": 4096, "context": 1024}
_ENVIRONMENTS: list[tuple[str, list[int], dict[str, Any]]] = [
    ("BEAM", [0, 1], {"config": "beam"}),
    ("Drift", [0, 1], {"config": "quickstart"}),
    ("DyKnow", [0, 1], {"config": "dyknow"}),
    ("JSONL", [0, 1], _OWN_DATA | {"kind": "jsonl"}),
    ("LoCoMo", [0, 1], {"config": "locomo"}),
    ("LongMemEval", [0, 1], {"config": "longmemeval"}),
    ("Memora", [1], {"config": "memora"}),
    ("PBE", [0], {"config": "pbe", "part": "test"}),  # the config holds nothing back to train on
    ("RealMem", [1], {"config": "realmem"}),
    ("RHELM", [1], {"config": "rhelm"}),
    ("Served", [0, 1], _OWN_DATA | {"kind": "served"}),
    ("Tools", [0], {"config": "tools"}),
]

for _name, _versions, _kwargs in _ENVIRONMENTS:
    for _version in _versions:
        gymnasium.register(
            f"mempolicy/{_name}-v{_version}",
            entry_point="mempolicy:MemoryEnv",
            vector_entry_point="mempolicy:MemoryVectorEnv",
            kwargs=_kwargs | {"parts": _version > 0},
        )
