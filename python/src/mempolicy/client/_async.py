"""The client for asyncio."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial, update_wrapper
from typing import Any, Concatenate, ParamSpec, TypeVar

from ._client import Client

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Not the loop's own pool, which a slow server would fill. Threads start only as they are needed.
_THREADS = ThreadPoolExecutor(64, thread_name_prefix="mempolicy")


def _awaitable(
    method: Callable[Concatenate[Client, _Arguments], _Result],
) -> Callable[Concatenate["AsyncClient", _Arguments], Coroutine[Any, Any, _Result]]:
    async def call(self: "AsyncClient", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        request = partial(method, self._client, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(_THREADS, request)

    update_wrapper(call, method)
    return call


class AsyncClient:
    """`Client`, with each method a coroutine. A cancelled call may still reach the server."""

    def __init__(
        self, scope: str, url: str = "http://127.0.0.1:7437", *, token: str | None = None, timeout: float = 60
    ) -> None:
        self._client = Client(scope, url, token=token, timeout=timeout)

    observe = _awaitable(Client.observe)
    observe_all = _awaitable(Client.observe_all)
    recall = _awaitable(Client.recall)
    feedback = _awaitable(Client.feedback)
    entries = _awaitable(Client.entries)
    get = _awaitable(Client.get)
    update = _awaitable(Client.update)
    restore = _awaitable(Client.restore)
    pin = _awaitable(Client.pin)
    forget = _awaitable(Client.forget)
    search = _awaitable(Client.search)
    latest = _awaitable(Client.latest)
    export = _awaitable(Client.export)
    import_scope = _awaitable(Client.import_scope)
    scopes = _awaitable(Client.scopes)
    forget_scope = _awaitable(Client.forget_scope)
    tools = _awaitable(Client.tools)
    add_tool = _awaitable(Client.add_tool)
    run_tool = _awaitable(Client.run_tool)
    forget_tool = _awaitable(Client.forget_tool)
    begin_task = _awaitable(Client.begin_task)
    try_tool = _awaitable(Client.try_tool)
    finish_task = _awaitable(Client.finish_task)
