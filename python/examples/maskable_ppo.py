"""Trains sb3-contrib's MaskablePPO on each fold and seed of a run, and adds it to the run's report.

mempolicy run --out runs/quick --set 'seeds=[1]'
python python/examples/maskable_ppo.py runs/quick runs/quick-sb3
"""

import argparse
from contextlib import closing

import torch
from sb3_contrib import MaskablePPO

import mempolicy
from mempolicy.sb3 import CandidatePolicy, MemoryVecEnv


def fit(trial: mempolicy.Trial, steps: int) -> mempolicy.Network:
    with closing(MemoryVecEnv(trial.vector_env(16, autoreset_mode="SameStep"))) as envs:
        model = MaskablePPO(
            CandidatePolicy,
            envs,
            learning_rate=3e-3,
            gamma=0.9,  # rewards are so sparse that a longer horizon adds more noise than signal
            gae_lambda=0.8,
            ent_coef=0.01,
            n_steps=128,
            batch_size=256,
            n_epochs=4,
            seed=trial.seed,
        )
        model.learn(steps)
    assert isinstance(model.policy, CandidatePolicy)
    return model.policy.network(trial)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", help="the folder of a finished run")
    parser.add_argument("out", help="a new folder for the joint report")
    parser.add_argument("--steps", type=int, default=100_000, help="decisions to train on, for each fold and seed")
    args = parser.parse_args()
    torch.set_num_threads(1)  # the networks are too small to gain from more
    results = mempolicy.score(lambda trial: fit(trial, args.steps), run=args.run, name="maskable-ppo", out=args.out)
    print(results[["role", "test.return", "test.success"]].sort_values("test.return", ascending=False))


if __name__ == "__main__":
    main()
