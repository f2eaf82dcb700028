"""Learns a linear policy from entry credit in NumPy, and adds it to a run's report with its curve and its files.

mempolicy run --out runs/quick --set 'seeds=[1]'
python python/examples/entry_credit.py runs/quick runs/quick-ridge
mempolicy export runs/quick-ridge --policy ridge --out policy.json
"""

import argparse

import numpy as np

import mempolicy


class Ridge:
    """Estimates the value of each action of each kind of decision from the candidate's features."""

    def __init__(self, trial: mempolicy.Trial, penalty: float = 10) -> None:
        self.trial, self.width = trial, max(map(len, trial.feature_names.values()))
        arms = len(trial.kinds), len(trial.action_names)
        self.gram = np.tile(penalty * np.eye(self.width + 1), (*arms, 1, 1))
        self.moment = np.zeros((*arms, self.width + 1))

    def learn(self, steps: list[mempolicy.Observation], credit: mempolicy.Credit) -> None:
        step, slot = np.nonzero(credit["seen"])
        kinds = np.array([seen["kind"] for seen in steps])[step]
        actions = np.array([seen["actions"] for seen in steps])[step, slot]
        rows = np.concatenate([seen["features"][known > 0] for seen, known in zip(steps, credit["seen"], strict=True)])
        rows, values = np.c_[rows, np.ones(len(rows))], credit["value"][step, slot]
        weights = credit["seen"][step, slot].astype(float)
        evicts = kinds == self.trial.kinds.index("evict")
        # An entry spared at many evictions is one outcome, and what it is worth is shared among its tokens.
        _, entry, times = np.unique(credit["entry"][step, slot][evicts], return_inverse=True, return_counts=True)
        weights[evicts] /= times[entry]
        values[evicts] *= 20 / np.maximum(credit["tokens"][step, slot][evicts], 1)
        for kind, action in set(zip(kinds, actions, strict=True)):
            at = (kinds == kind) & (actions == action)
            weighted = rows[at].T * weights[at]
            self.gram[kind, action] += weighted @ rows[at]
            self.moment[kind, action] += weighted @ values[at]

    def network(self) -> mempolicy.Network:
        solved = np.linalg.solve(self.gram, self.moment[..., None])[..., 0]
        layers = {kind: [(own[:, :-1], own[:, -1])] for kind, own in zip(self.trial.kinds, solved, strict=True)}
        return mempolicy.Network(self.trial, layers)


def fit(trial: mempolicy.Trial, episodes: int) -> mempolicy.Network:
    rng, ridge = np.random.default_rng(trial.seed), Ridge(trial)
    policy = best = ridge.network()
    best_return = -np.inf
    with trial.env() as env:
        for episode in range(1, episodes + 1):
            (seen, info), steps = env.reset(seed=int(rng.integers(2**32))), []
            while "score" not in info:
                steps.append(seen)
                # An entry's worth shows only if it is recalled, so explore by taking one of the first hits.
                explores = trial.kinds[seen["kind"]] == "recall" and rng.random() < 0.1 + 0.8 / episode
                slot = min(int(rng.geometric(0.7)), int(seen["mask"].sum()) - 1) if explores else policy(seen)
                seen, _, _, _, info = env.step(slot)
            ridge.learn(steps, env.credit())
            policy = ridge.network()
            if episode % 4 == 0 or episode == episodes:
                validation = trial.checkpoint(policy, episodes=episode, train_return=info["score"]["return"])
                if validation >= best_return:
                    best, best_return = policy, validation
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", help="the folder of a finished run")
    parser.add_argument("out", help="a new folder for the joint report")
    parser.add_argument("--episodes", type=int, default=24, help="episodes to train on, for each fold and seed")
    args = parser.parse_args()
    results = mempolicy.score(lambda trial: fit(trial, args.episodes), run=args.run, name="ridge", out=args.out)
    print(results[["role", "test.return", "test.success"]].sort_values("test.return", ascending=False))


if __name__ == "__main__":
    main()
