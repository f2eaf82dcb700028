"""A memory for runs of the OpenAI Agents SDK. It goes beside a session, which holds one conversation."""

import inspect
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from agents import RunConfig
from agents.run import CallModelData, ModelInputData

from ._async import AsyncClient
from ._http import Answer
from ._prompt import note


@dataclass
class Turn:
    run_config: RunConfig
    """Give this to the runner. It shows the model what was recalled, and keeps that out of the session."""
    recalled: Answer
    """The answer to the recall, with its `recall_id` for feedback. It is empty if the input has no text."""
    observed: list[Answer]
    """What became of the user's messages, once the block has ended."""


@asynccontextmanager
async def remembering(
    memory: AsyncClient, input: str | Sequence[Any], run_config: RunConfig | None = None, **recall_options: Any
) -> AsyncIterator[Turn]:
    """Recalls on a run's input, and observes it afterwards. If the block raises, as on a guardrail, nothing is stored.

    Of a list of items, only the user's latest run of messages counts. `recall_options` go to `AsyncClient.recall`.
    """
    items = [{"role": "user", "content": input}] if isinstance(input, str) else input
    texts = [text for i in _latest_from_user(items) if (text := _text(items[i])).strip()]
    recalled = await memory.recall("\n".join(texts), **recall_options) if texts else {}
    turn = Turn(_showing(note(recalled), run_config or RunConfig()), recalled, [])
    yield turn
    if texts:
        turn.observed = await memory.observe_all([{"text": text} for text in texts])


def _showing(text: str, config: RunConfig) -> RunConfig:
    async def show(call: CallModelData[Any]) -> ModelInputData:
        data = call.model_data
        if config.call_model_input_filter:  # first, so that one which trims the input cannot drop the memory
            filtered = config.call_model_input_filter(call)
            data = await filtered if inspect.isawaitable(filtered) else filtered
        items = list(data.input)
        # Where OpenAI keeps the conversation, a run's later calls send only tools' outputs.
        if text and (latest := _latest_from_user(items)):
            items.insert(latest.start, {"role": "user", "content": text})
        return replace(data, input=items)

    return replace(config, call_model_input_filter=show)


def _latest_from_user(items: Sequence[Any]) -> range:
    end = len(items)
    while end > 0 and items[end - 1].get("role") != "user":
        end -= 1
    start = end
    while start > 0 and items[start - 1].get("role") == "user":
        start -= 1
    return range(start, end)


def _text(item: Any) -> str:
    if isinstance(content := item["content"], str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "input_text")
