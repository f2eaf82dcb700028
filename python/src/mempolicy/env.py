"""One memory as a Gymnasium environment."""

import operator
from typing import Any, SupportsIndex, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ._games import Credit, Move, Observation, OnePart, Settings


class MemoryEnv(OnePart, gymnasium.Env[Observation, SupportsIndex]):
    """Each step is one decision, and an action is the slot of the candidate to take."""

    def __init__(self, render_mode: None = None, **settings: Unpack[Settings]) -> None:
        self._open(1, settings)
        self.observation_space = self._games.observation_space
        self.action_space = self._games.action_space
        self._mask = np.ones(self._games.slots, bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Draws an episode and the seed that samples its candidates, unless `options` gives `episode` or `seed`."""
        super().reset(seed=seed)
        return self._play(self._start(0, self.np_random, options))[0], {}

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """An empty slot stands for the first, and sets `info["masked"]`. The last step has `info["score"]`."""
        slot = operator.index(action)
        if not 0 <= slot < len(self._mask):
            raise ValueError(f"the action is {slot}; use a slot from 0 to {len(self._mask) - 1}")
        masked = not self._mask[slot]
        observation, reward, score = self._play({"env": 0, "choice": 0 if masked else slot})
        info: dict[str, Any] = {"masked": masked}
        if score:
            info["score"] = score
        return observation, reward, bool(score), False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Says which slots hold a candidate. sb3-contrib looks for this name."""
        return self._mask.copy()

    def texts(self) -> tuple[str, list[str]]:
        """Returns the text of the current event, and that of each candidate's entry, or "" if it has none."""
        return self._games.texts()

    def credit(self) -> Credit:
        """Returns the entry credit of every candidate at every step of the episode that ended last."""
        return self._games.credit(0)

    def close(self) -> None:
        self._games.bridge.close()

    def _play(self, move: Move) -> tuple[Observation, float, dict[str, Any] | None]:
        records, scores = self._games.play([move])
        self._mask = records[0]["mask"] > 0
        return self._games.observe(records[0]), float(records[0]["reward"]), scores.get(0)
