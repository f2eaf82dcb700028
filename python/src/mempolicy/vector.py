"""Many memories that step in one round trip, and share one copy of the data."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, Unpack

import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ._games import Credit, Observation, OnePart, Settings

Array = NDArray[Any]


class MemoryVectorEnv(OnePart, VectorEnv[Observation, Array, Array]):
    """`MemoryEnv`, many times over. An episode that ends restarts at the next step, or else at the same one."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
        **settings: Unpack[Settings],
    ) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode)}
        if self.metadata["autoreset_mode"] == AutoresetMode.DISABLED:
            raise ValueError("autoreset_mode is DISABLED; use NEXT_STEP or SAME_STEP")
        self._open(num_envs, settings)
        self.num_envs = num_envs
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._masks = np.ones((num_envs, self._games.slots), bool)
        self._ended = np.zeros(num_envs, bool)
        self._own_rngs: dict[int, np.random.Generator] = {}  # of the environments that were seeded from a list

    def reset(
        self, *, seed: int | Sequence[int | None] | Array | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """With a list of seeds, each environment draws the episodes that a `MemoryEnv` would with its seed."""
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise ValueError(f"seed has {len(seed)} values; give one number, or a list of {self.num_envs}")
            given = {game: operator.index(own) for game, own in enumerate(seed) if own is not None}
            self._own_rngs |= {game: seeding.np_random(own)[0] for game, own in given.items()}
        elif seed is not None:
            super().reset(seed=seed)
            self._own_rngs = {}
        records, _ = self._games.play([self._start(game, self._rng(game), options) for game in range(self.num_envs)])
        self._ended[:] = False
        return self._observe(records), {}

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        slots, most = np.asarray(actions), self._games.slots - 1
        if slots.shape != (self.num_envs,) or slots.dtype.kind not in "iu" or slots.min() < 0 or slots.max() > most:
            raise ValueError(f"the actions are {actions!r}; give {self.num_envs} slots from 0 to {most}")
        masked = ~self._masks[np.arange(self.num_envs), slots] & ~self._ended
        records, scores = self._games.play(
            [
                self._start(game, self._rng(game)) if self._ended[game] else {"env": game, "choice": choice}
                for game, choice in enumerate(np.where(masked, 0, slots).tolist())
            ]
        )
        rewards, ended = records["reward"].copy(), records["ended"] > 0
        infos: dict[str, Any] = {"masked": masked, "_masked": np.ones_like(masked)}
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            self._ended = ended.copy()
            for game, score in scores.items():
                self._add_info(infos, {"score": score}, game)
        elif scores:
            for game, score in scores.items():
                final = {"final_obs": self._games.observe(records[game]), "final_info": {"score": score}}
                self._add_info(infos, final, game)
            records = records.copy()
            records[ended], _ = self._games.play([self._start(game, self._rng(game)) for game in scores])
        return self._observe(records), rewards, ended, np.zeros_like(ended), infos

    def action_masks(self) -> NDArray[np.bool_]:
        """Says which slots of each environment hold a candidate."""
        return self._masks.copy()

    def credit(self, index: SupportsIndex) -> Credit:
        """Returns `MemoryEnv.credit` of one environment, even if that has restarted since."""
        return self._games.credit(operator.index(index))

    def close_extras(self, **kwargs: Any) -> None:
        self._games.bridge.close()

    def _rng(self, game: int) -> np.random.Generator:
        return self._own_rngs.get(game, self.np_random)

    def _observe(self, records: NDArray[np.void]) -> Observation:
        self._masks = records["mask"] > 0
        return self._games.observe(records)
