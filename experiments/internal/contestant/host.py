"""Holds a contestant's class for the mempolicy program, which runs this text and talks to it in lines of JSON."""

from __future__ import annotations

import asyncio
import importlib
import importlib.util
import inspect
import json
import math
import os
import random
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class MisuseError(Exception):
    """The class does not keep to the interface. The message says all, so no traceback goes with it."""


class Pipe:
    """Takes the standard streams for itself, so that whatever the class prints goes to stderr."""

    def __init__(self) -> None:
        self.requests, self.answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self.counting = threading.Lock()

    def send(self, line: Json) -> None:
        self.answers.write(json.dumps(line, default=repr).encode() + b"\n")
        self.answers.flush()

    def count_tokens(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"count_tokens needs a str, not {type(text).__name__}")
        with self.counting:
            self.send({"count": text})
            return int(self.requests.readline())


@cache
def load(source: str, name: str) -> Any:
    if source.endswith(".py"):
        sys.path.insert(0, str(Path(source).parent))
        spec = importlib.util.spec_from_file_location("contestant", source)
        assert spec and spec.loader
        module = sys.modules["contestant"] = importlib.util.module_from_spec(spec)
        # Not from cached bytecode, which misses an edit of the same length within a second.
        exec(compile(Path(source).read_bytes(), source, "exec"), vars(module))
    else:
        module = importlib.import_module(source)
    if not hasattr(module, name):
        raise MisuseError(f"{source} has no class called {name}")
    return getattr(module, name)


def wanted(function: Callable[..., Any], offered: Json) -> Json:
    """Returns those of the offered keywords that a function takes."""
    parameters = inspect.signature(function).parameters
    if any(p.kind == p.VAR_KEYWORD for p in parameters.values()):
        return offered
    return {key: value for key, value in offered.items() if key in parameters}


class Host:
    """Has a method for each call. `memory` is the current episode's instance of the class."""

    def __init__(self, count_tokens: Callable[[str], int]) -> None:
        self.count_tokens = count_tokens
        self.loop = asyncio.new_event_loop()

    def begin(self, source: str, name: str, terms: Json, options: Json) -> Json:
        make = load(source, name)
        keywords = wanted(make, terms | {"count_tokens": self.count_tokens}) | options
        try:
            inspect.signature(make).bind(**keywords)
        except TypeError as error:
            raise MisuseError(f"the policy's keys do not fit {name}{inspect.signature(make)}: {error}") from None
        random.seed(terms["seed"])
        self.memory, self.billed = make(**keywords), 0
        self.ids: dict[str, list[str]] = {}  # by the text of the message
        for method in ("add", "search"):
            if not callable(getattr(self.memory, method, None)):
                raise MisuseError(f"{name} has no method called {method}")
        return {}

    def observe(self, text: str, time: str | None, **message: str) -> Json:
        self.ids.setdefault(text.strip(), []).append(message["id"])
        self.invoke(self.memory.add, "text", text, message | {"time": time and datetime.fromisoformat(time)})
        return {"spent": self.bill()}

    def recall(self, query: str, max_tokens: int) -> Json:
        found = self.invoke(self.memory.search, "query", query, {"max_tokens": max_tokens})
        return {"entries": self.listed("search", found), "spent": self.bill()}

    def entries(self) -> Json | None:
        # A property that raises AttributeError must not pass for a missing one.
        held = self.memory.entries if "entries" in dir(self.memory) else getattr(self.memory, "entries", None)
        if held is None:
            return None
        return {"entries": self.listed("entries", self.settled(held()) if callable(held) else held)}

    def delete(self) -> Json:
        if hasattr(self.memory, "close"):
            self.settled(self.memory.close())
        del self.memory
        return {}

    def invoke(self, method: Callable[..., Any], name: str, value: str, offered: Json) -> Any:
        """Passes the value by its name if a later parameter has that, and otherwise first."""
        if name in list(inspect.signature(method).parameters)[1:]:
            return self.settled(method(**wanted(method, offered | {name: value})))
        return self.settled(method(value, **wanted(method, offered)))

    def settled(self, result: Any) -> Any:
        return self.loop.run_until_complete(result) if inspect.isawaitable(result) else result

    def bill(self) -> int:
        spent: Any = getattr(self.memory, "spent", 0)
        if not hasattr(spent, "__float__") or not self.billed <= spent < math.inf:
            raise MisuseError(f"spent is {spent!r:.100}; make it a count of tokens that never falls")
        before, self.billed = self.billed, int(spent)
        return self.billed - before

    def listed(self, method: str, items: Any) -> list[Json]:
        if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
            raise MisuseError(f"{method} gave {items!r:.100}; return a list of entries")
        return [self.entry(method, item) for item in items]

    def entry(self, method: str, item: Any) -> Json:
        if isinstance(item, str):
            item = {"text": item}
        if not isinstance(item, Mapping) or not isinstance(item.get("text"), str):
            raise MisuseError(f'{method} gave the entry {item!r:.100}; use a str, or a dict with "text" and "sources"')
        sources = item.get("sources")
        alike = self.ids.get(item["text"].strip())
        if sources is None and alike and item.get("id") not in alike:  # a message word for word is its own source
            sources = alike
        if isinstance(sources, Iterable) and not isinstance(sources, str):
            sources = list(sources)
        return {"text": item["text"], "sources": sources, "id": item.get("id")}


def describe(error: BaseException) -> str:
    """Gives a traceback from the first frame that is not this program's."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    described = "".join(traceback.format_exception(type(error), error, frames)).strip()
    if isinstance(error, ImportError):
        described += f"\nThis Python is {sys.executable}. To use another, set MEMPOLICY_PYTHON."
    return described


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - the program runs whichever Python it finds
        sys.exit(f"{sys.executable} is older than Python 3.11; set MEMPOLICY_PYTHON to a newer one")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the program hears it too, and ends this process
    pipe = Pipe()
    host = Host(pipe.count_tokens)
    for line in pipe.requests:
        request = json.loads(line)
        try:
            answer = getattr(host, request["call"])(**request["body"] or {})
            pipe.send({} if answer is None else {"answer": answer})
        except MisuseError as error:
            pipe.send({"error": str(error)})
        except Exception as error:
            pipe.send({"error": describe(error)})


main()
