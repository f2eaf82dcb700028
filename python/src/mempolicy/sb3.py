"""For sb3-contrib's MaskablePPO: a `VecEnv`, and a policy over candidates. Needs the extra `sb3`."""

from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvObs, VecEnvStepReturn
from torch import nn

from .network import Network, _Source
from .vector import MemoryVectorEnv


class MemoryVecEnv(VecEnv):
    """A `MemoryVectorEnv` behind Stable-Baselines3's own interface. It must reset at the same step."""

    def __init__(self, envs: MemoryVectorEnv) -> None:
        if envs.metadata["autoreset_mode"] != AutoresetMode.SAME_STEP:
            raise ValueError('Stable-Baselines3 resets at once; make the environment with autoreset_mode="SameStep"')
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> VecEnvObs:
        observations, _ = self.envs.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, _, info = self.envs.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in ended]
        for i in np.flatnonzero(ended):
            score = {key: values[i] for key, values in info["final_info"]["score"].items() if key[0] != "_"}
            infos[i] = {"terminal_observation": info["final_obs"][i], "score": score}
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.envs, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Calls a method that returns a row for each environment, such as `action_masks`."""
        rows = getattr(self.envs, method_name)(*args, **kwargs)
        return [rows[i] for i in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class _Unflattened(BaseFeaturesExtractor):
    def __init__(self, observation_space: spaces.Dict) -> None:
        super().__init__(observation_space, features_dim=1)

    def forward(self, observations: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        return observations


class _Scorers(nn.Module):
    """For each kind of decision, an actor that scores a row and a critic of the mean row."""

    def __init__(self, space: Any, hidden: int) -> None:
        super().__init__()
        self.latent_dim_pi, width = space["features"].shape
        self.latent_dim_vf = 1

        def networks(outputs: int) -> nn.ModuleList:
            each = (
                nn.Sequential(nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
                for _ in range(space["kind"].n)
            )
            return nn.ModuleList(each)

        self.actors, self.critics = networks(int(space["actions"].high.max()) + 1), networks(1)

    def forward(self, seen: dict[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(seen), self.forward_critic(seen)

    def forward_actor(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        kinds, logits = seen["kind"].flatten(1).argmax(1), torch.zeros_like(seen["mask"])
        for kind in sorted(set(kinds.tolist())):
            at = ((kinds == kind)[:, None] & (seen["mask"] > 0)).nonzero(as_tuple=True)
            outputs = self.actors[kind](seen["features"][at])
            logits[at] = outputs.gather(1, seen["actions"][at].long()[:, None]).squeeze(1)
        return logits

    def forward_critic(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        kinds, values = seen["kind"].flatten(1).argmax(1), torch.zeros_like(seen["mask"][:, :1])
        mean = seen["features"].sum(1) / seen["mask"].sum(1, keepdim=True)
        for kind in sorted(set(kinds.tolist())):
            values[kinds == kind] = self.critics[kind](mean[kinds == kind])
        return values


class CandidatePolicy(MaskableActorCriticPolicy):
    """Scores every candidate with the same weights, as the built-in learners do.

    `MultiInputPolicy` also runs, but must learn each slot apart.
    """

    def __init__(self, *args: Any, hidden: int = 32, **kwargs: Any) -> None:
        self._hidden = hidden
        kwargs["features_extractor_class"] = _Unflattened
        super().__init__(*args, **kwargs)

    def network(self, source: _Source) -> Network:
        """Returns the actor as it stands, to be scored or saved. `source` is its trial or environment."""
        actors = cast(_Scorers, self.mlp_extractor).actors
        return Network(source, dict(zip(getattr(source, "unwrapped", source).kinds, actors, strict=True)))

    def _build(self, lr_schedule: Schedule) -> None:
        self.mlp_extractor = _Scorers(self.observation_space, self._hidden)  # type: ignore[assignment]
        self.action_net, self.value_net = nn.Identity(), nn.Identity()  # type: ignore[assignment]
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]
