import importlib.util
import json
import os
import random
from pathlib import Path
from typing import Any

import pytest


@pytest.mark.skipif(not importlib.util.find_spec("alfworld"), reason="needs the extra alfworld")
@pytest.mark.skipif("MEMPOLICY_DATA" not in os.environ, reason="needs MEMPOLICY_DATA")
@pytest.mark.filterwarnings("ignore")
def test_the_adapter_shows_what_plain_alfworld_does() -> None:
    import textworld
    from alfworld.agents.environment.alfred_tw_env import AlfredDemangler

    games = sorted(Path(os.environ["MEMPOLICY_DATA"], "alfworld/json_2.1.1/valid_seen").glob("*/*/game.tw-pddl"))
    chosen = [str(game) for game in games[::60] if json.loads(game.read_text()).get("solvable")]
    assert len(chosen) >= 2
    walks: dict[str, list[tuple[str, Any]]] = {}
    chance = random.Random(1)
    for game in chosen:  # before the adapter has changed anything
        plain = textworld.start(game, textworld.EnvInfos(admissible_commands=True), wrappers=[AlfredDemangler])
        state = plain.reset()
        walks[game] = [("", state)]
        for step in range(16):
            handling = [c for c in state.admissible_commands if c.split()[0] in ("open", "take", "put")]
            command = chance.choice(handling if handling and step % 3 else state.admissible_commands)
            state = plain.step(command)[0]
            walks[game].append((command, state))

    from mempolicy.alfworld import Games

    adapter = Games()
    for game in chosen * 2:  # the second time, from what it remembers
        for command, state in walks[game]:
            seen = adapter.step(command) if command else adapter.reset(game)
            assert (seen.text, seen.commands) == (state.feedback, state.admissible_commands)
