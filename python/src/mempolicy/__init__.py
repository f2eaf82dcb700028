"""Gymnasium environments, results and a client for the mempolicy program."""

from typing import Any

import gymnasium

from ._bridge import MempolicyError
from ._games import Credit, Observation
from .client import Client, ServerError
from .env import MemoryEnv
from .frames import read_curves, read_episodes, read_results
from .network import Network
from .scoring import Trial, score
from .vector import MemoryVectorEnv

__all__ = [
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

# Each takes its data, split and budgets from a ready config. A change to the
# dynamics, the reward or the features needs a new version.
_ENVIRONMENTS: dict[str, dict[str, Any]] = {
    "BEAM-v0": {"config": "beam"},
    "Drift-v0": {"config": "quickstart"},
    "DyKnow-v0": {"config": "dyknow"},
    "JSONL-v0": {"config": "quickstart", "kind": "jsonl", "memory": 4096, "context": 1024},
    "LoCoMo-v0": {"config": "locomo"},
    "LongMemEval-v0": {"config": "longmemeval"},
    "PBE-v0": {"config": "pbe", "part": "test"},  # the config holds nothing back to train on
    "Served-v0": {"config": "quickstart", "kind": "served", "memory": 4096, "context": 1024},
    "Tools-v0": {"config": "tools"},
}

for _name, _kwargs in _ENVIRONMENTS.items():
    gymnasium.register(
        f"mempolicy/{_name}",
        entry_point="mempolicy:MemoryEnv",
        vector_entry_point="mempolicy:MemoryVectorEnv",
        kwargs=_kwargs,
    )
