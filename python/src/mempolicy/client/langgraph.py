"""Nodes that give a LangGraph graph a memory which lasts beyond one thread."""

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, TypedDict

from langchain_core.messages import AnyMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph.message import add_messages

from ._client import Client
from ._http import Answer
from ._prompt import note

_ROLES = {"human": "user", "ai": "assistant", "tool": "tool"}


class MemoryState(TypedDict, total=False):
    """The messages of `MessagesState`, and the answer to the latest recall."""

    messages: Annotated[list[AnyMessage], add_messages]
    recalled: Answer


class MemoryNodes:
    """Put `recall` before the model's node, and `observe` after the turn's last.

    `client` gives the client for a run's config. `roles` are those whose messages are observed,
    and `recall_options` go to `Client.recall`. Under `ainvoke`, LangGraph runs the nodes in threads.
    """

    def __init__(
        self, client: Callable[[RunnableConfig], Client], *, roles: Collection[str] = ("user",), **recall_options: Any
    ) -> None:
        if unknown := set(roles) - set(_ROLES.values()):
            raise ValueError(f"roles has {sorted(unknown)}; give a list of user, assistant or tool")
        self._client, self._roles, self._recall_options = client, roles, recall_options

    def recall(self, state: MemoryState, config: RunnableConfig) -> MemoryState:
        """Asks the memory about what the user has just said."""
        query = "\n".join(message.text for message in _turn(state["messages"]) if message.type == "human")
        return {"recalled": self._client(config).recall(query, **self._recall_options) if query.strip() else {}}

    def observe(self, state: MemoryState, config: RunnableConfig) -> MemoryState:
        """Gives the memory the turn's messages under their own ids, so that a retry or a replay adds nothing."""
        thread = config.get("configurable", {}).get("thread_id")
        messages = [
            {"id": m.id, "role": _ROLES[m.type], "text": m.text, "session": None if thread is None else str(thread)}
            for m in _turn(state["messages"])
            if _ROLES.get(m.type) in self._roles and m.text.strip()
        ]
        if messages:
            self._client(config).observe_all(messages)
        return {}


def with_memory(state: MemoryState) -> list[AnyMessage]:
    """Returns the messages for the model, with what was recalled just before the turn. The state is not changed."""
    messages = list(state["messages"])
    if text := note(state.get("recalled", {})):
        messages.insert(len(messages) - len(_turn(messages)), HumanMessage(text))
    return messages


def _turn(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """Returns the user's latest run of messages, and all that follows it."""
    for i in reversed(range(len(messages))):
        if messages[i].type == "human" and (i == 0 or messages[i - 1].type != "human"):
            return messages[i:]
    return []
