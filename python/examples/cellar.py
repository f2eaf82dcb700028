"""A text world in a few lines. Play it with `mempolicy run python/examples/cellar.toml`."""

from mempolicy.world import Observation, Task

CRATES = [f"crate {n}" for n in range(1, 9)]
STORED = {"lantern": "crate 3", "rope": "crate 7", "map": "crate 5"}


class Cellar:
    def tasks(self) -> list[Task]:
        return [Task(f"{thing}/{n}", f"put a {thing} in basket.") for thing in STORED for n in range(40)]

    def reset(self, task: str) -> Observation:
        self.wanted, self.holding = task.split("/")[0], False
        return self.show("You are in a cellar.")

    def step(self, command: str) -> Observation:
        thing, place = f"{self.wanted} 1", " ".join(command.split()[-2:])
        if command not in self.commands:
            return self.show("Nothing happens.")
        if command.startswith("put"):
            return Observation("It is in the basket.", [], progress=1)
        if command.startswith("take"):
            self.holding = True
            return self.show(f"You pick up the {thing} from the {place}.")
        if place == STORED[self.wanted] and not self.holding:
            return self.show(f"On the {place}, you see a {thing}.", f"take {thing} from {place}")
        return self.show(f"On the {place}, you see nothing.")

    def show(self, text: str, *here: str) -> Observation:
        in_hand = [f"examine {self.wanted} 1", f"put {self.wanted} 1 in/on basket 1"] if self.holding else []
        self.commands = [*(f"go to {place}" for place in [*CRATES, "basket 1"]), *here, *in_hand]
        return Observation(text, self.commands, progress=self.holding / 2)
