"""ALFWorld's games as a world for mempolicy. A task is the path of a game.tw-pddl. It needs the extra `alfworld`."""

import copy
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import fast_downward
import textworld
from alfworld.agents.environment.alfred_tw_env import AlfredDemangler
from textworld.envs.pddl import PddlEnv, logic, textgen
from textworld.logic import Rule

from .world import Observation

_GAMES_HELD = 256


@cache
def _spare_repeated_work() -> None:
    """Has TextWorld remember its translations and parses, which are pure and take most of its time."""
    translate, parse = lru_cache(_GAMES_HELD)(fast_downward.pddl2sas), cache(textgen._parse_and_convert)
    fast_downward.pddl2sas = lambda domain, problem, **_: translate(domain, problem)
    textgen._parse_and_convert = lambda *args, **options: copy.deepcopy(parse(*args, **options))
    # A derivation adds to these tables, but never changes what is in them.
    textgen.copy_context = lambda c: {**c, "variables": dict(c["variables"]), "mapping": dict(c["mapping"])}
    logic.GameLogic = lru_cache(_GAMES_HELD)(_Logic)
    Rule.parse_conjunctive_query = cache(Rule.parse_conjunctive_query)


class _Logic(logic.GameLogic):  # type: ignore[misc]
    """A game's rules, which word each command only once. The wording rests on facts that never change."""

    def __init__(self, domain: str, grammar: str) -> None:
        super().__init__(domain, grammar)
        derive: Callable[[str, Any], str] = self.grammar.derive
        templates = {action.template for action in self.actions.values()}
        commands: dict[tuple[str, ...], str] = {}

        def derive_once(start: str, context: Any) -> str:
            if start not in templates:
                return derive(start, context)
            key = (start, context["state"].pddl_problem, *(variable.name for variable in context["mapping"].values()))
            if key not in commands:
                commands[key] = derive(start, context)
            return commands[key]

        self.grammar.derive = derive_once


class Games:
    """Plays one game at a time, with ALFWorld's own names for things."""

    def __init__(self) -> None:
        _spare_repeated_work()
        engine = PddlEnv(textworld.EnvInfos(won=True, admissible_commands=True))
        engine.downward_lib.load_sas_replan = lambda _: None  # the planner is never asked for a solution
        self._game = AlfredDemangler(engine)

    def reset(self, task: str) -> Observation:
        self._game.load(task)
        return _observe(self._game.reset())

    def step(self, command: str) -> Observation:
        return _observe(self._game.step(command)[0])


def _observe(state: Any) -> Observation:
    return Observation(state.feedback, state.admissible_commands, float(state.won))
