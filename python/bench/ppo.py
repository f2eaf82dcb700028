"""PPO's time to a mean reward, beside Stable-Baselines3's. train/peers_test.go has the same problem."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from measure import Bench, Row
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvStepReturn

ENVS, LENGTH, BATCHES = 16, 128, 30


class Plain(VecEnv):
    """Pays 1 for the largest of the first six inputs. It steps as one array, so that it costs the peer little."""

    def __init__(self) -> None:
        super().__init__(ENVS, spaces.Box(-np.inf, np.inf, (32,)), spaces.Discrete(6))
        self.contexts = np.random.default_rng(1).standard_normal((1024, ENVS, 32), np.float32)
        self.best = self.contexts[..., :6].argmax(-1)
        self.steps, self.reward = 0, 0.0

    def reset(self) -> Any:
        return self.contexts[0]

    def step_async(self, actions: np.ndarray) -> None:
        self.rewards = (actions == self.best[self.steps % 1024]).astype(np.float32)

    def step_wait(self) -> VecEnvStepReturn:
        self.steps, self.reward = self.steps + 1, self.reward + self.rewards.mean()
        return self.contexts[self.steps % 1024], self.rewards, np.full(ENVS, self.steps % LENGTH == 0), [{}] * ENVS

    def _nothing(self, *args: Any, **kwargs: Any) -> Any:
        return [None] * ENVS

    close = get_attr = set_attr = env_method = env_is_wrapped = _nothing


def peer() -> tuple[float, float]:
    """Returns the CPU seconds of learning, without the time to start, and the mean reward meanwhile."""
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    network, envs = {"net_arch": [64, 64], "activation_fn": torch.nn.ReLU}, Plain()
    settings: dict[str, Any] = {"n_steps": LENGTH, "batch_size": 256, "n_epochs": 4, "gamma": 0.5, "ent_coef": 0.01}
    model = PPO("MlpPolicy", envs, 0.003, policy_kwargs=network, seed=1, device="cpu", **settings)
    start = time.process_time()
    model.learn(BATCHES * ENVS * LENGTH)
    return time.process_time() - start, float(envs.reward) / envs.steps


def measure(bench: Bench) -> Iterator[Row]:
    """Gives our side as many more batches as it needs for the peer's mean reward, and charges it for them."""
    theirs, reward = peer()
    for batches in range(BATCHES, 4 * BATCHES):
        if (cost := bench.benchmark("train", "PPO", batches)).metric("reward") >= reward:
            break
    else:
        raise SystemExit(f"our PPO never reached the peer's mean reward of {reward:.3f}")
    ours = cost.loop
    for _ in range(bench.repeats):
        ours, theirs = min(ours, bench.benchmark("train", "PPO", batches).loop), min(theirs, peer()[0])
    yield Row(
        f"PPO, CPU time to a mean reward of {reward:.2f}",
        f"{ours:.2f} s, {cost.metric('steps'):,.0f} steps",
        f"Stable-Baselines3: {theirs:.2f} s, {BATCHES * ENVS * LENGTH:,} steps",
        theirs / ours,
        at_least=15,
    )
