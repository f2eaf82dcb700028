"""The client that waits for each answer."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from ._http import Answer, Server, segment

Time = date | str | float
"""A datetime, a date, ISO 8601 or Unix seconds. Without a zone, it is UTC."""


class Client:
    """The memory of one scope, such as a user. Threads may share it. The token defaults to MEMPOLICY_TOKEN."""

    def __init__(
        self, scope: str, url: str = "http://127.0.0.1:7437", *, token: str | None = None, timeout: float = 60
    ) -> None:
        self._server, self._scope = Server(url, token, timeout), f"/v1/scopes/{segment(scope)}"

    def observe(
        self,
        text: str,
        *,
        role: str | None = None,
        time: Time | None = None,
        id: str | None = None,
        session: str | None = None,
        always: bool | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires: Time | None = None,
        replaces: str | None = None,
    ) -> Answer:
        """Gives the memory a message. The answer's `removed`, if it has one, lists what was replaced or dropped.

        An id makes it harmless to send again. `always` makes it a standing fact, which every recall shows.
        `replaces` is the id or the `part` of an entry that it takes the place of.
        """
        message = {"text": text, "role": role, "time": time, "id": id, "session": session}
        return self._call(
            "POST", "/observe", **message, always=always, metadata=metadata, expires=expires, replaces=replaces
        )

    def observe_all(self, messages: Iterable[Mapping[str, Any]]) -> list[Answer]:
        """Observes up to 1,000 messages, all or none. Each has the arguments of `observe` as its keys."""
        return list(self._call("POST", "/messages", messages=list(messages))["observations"])

    def recall(
        self,
        query: str,
        *,
        max_tokens: int | None = None,
        filter: Mapping[str, Any] | None = None,
        scopes: Sequence[str] | None = None,
    ) -> Answer:
        """Returns `context` for a prompt, its `entries`, a `recall_id` for feedback and, if empty or cut, a `reason`.

        `filter` may have `metadata`, and the times `from` and `until`. `scopes` are others to recall from too.
        """
        return self._call("POST", "/recall", query=query, max_tokens=max_tokens, filter=filter, scopes=scopes)

    def feedback(
        self,
        recall_id: str,
        *,
        success: bool | float | None = None,
        used: Sequence[str] | None = None,
        stale: Sequence[str] | bool | None = None,
    ) -> list[Answer]:
        """Says how a recall went, and returns the entries that this removed. What is left out counts as unknown.

        `used` and `stale` take an entry's `part`, or a message's id for all that was recalled of it.
        """
        rating = None if success is None else float(success)  # NumPy's numbers are not JSON
        answer = self._call("POST", "/feedback", recall_id=recall_id, success=rating, used=used, stale=stale)
        return list(answer.get("removed", []))

    def entries(self) -> list[Answer]:
        return list(self._call("GET", "/entries")["entries"])

    def get(self, id: str) -> Answer:
        """Returns a `message` with its `entries` and their `history`. A `part` narrows those to one entry."""
        return self._call("GET", f"/entries/{segment(id)}")

    def update(
        self,
        id: str,
        *,
        text: str | None = None,
        always: bool | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires: Time | None = None,
    ) -> Answer:
        """Changes what is given, and answers as `get` does. `metadata={}` and `expires="never"` clear those."""
        path = f"/entries/{segment(id)}"
        return self._call("PATCH", path, text=text, always=always, metadata=metadata, expires=expires)

    def restore(self, id: str) -> Answer:
        """Undoes the replacement, correction or loss of a message's entries, or of one `part`."""
        return self._call("POST", f"/entries/{segment(id)}/restore")

    def pin(self, id: str, pinned: bool = True) -> None:
        """Keeps every entry of a message, or the one with this `part`, from being changed or forgotten."""
        self._call("PUT" if pinned else "DELETE", f"/entries/{segment(id)}/pin")

    def forget(self, id: str) -> None:
        """Erases a message, with all its parts, for good."""
        self._call("DELETE", f"/entries/{segment(id)}")

    def search(self, query: str, *, limit: int = 20) -> list[Answer]:
        """Searches the transcript, which has the messages that the memory no longer holds."""
        return list(self._call("GET", "/transcript", query=query, limit=limit)["messages"])

    def latest(self, limit: int = 20) -> list[Answer]:
        """Returns the transcript's last messages, oldest first."""
        return list(self._call("GET", "/transcript", limit=limit)["messages"])

    def export(self) -> Answer:
        return self._call("GET", "/export")

    def import_scope(self, export: Mapping[str, Any]) -> Answer:
        """Fills this scope, which must have no messages, from what `export` returned for any."""
        # The server ignores these, and they would count against the size of a request.
        fields = {key: value for key, value in export.items() if key not in ("recalls", "history")}
        return self._server.call("POST", self._scope + "/import", fields)

    def scopes(self, prefix: str = "") -> list[Answer]:
        """Lists all the server's scopes that the token may read and whose `name` starts with prefix."""
        found: list[Answer] = []
        fields = {"prefix": prefix}
        while page := self._server.call("GET", "/v1/scopes", fields)["scopes"]:
            found += page
            fields["after"] = page[-1]["name"]
        return found

    def forget_scope(self) -> None:
        """Erases the scope's entries, transcript, recalls and tools for good."""
        self._call("DELETE", "")

    def tools(self) -> list[Answer]:
        return list(self._call("GET", "/tools")["tools"])

    def add_tool(self, name: str, code: str | bytes, *, description: str | None = None) -> None:
        """Stores a script that defines `function run(input)`, or the bytes of a WASI module."""
        language, text = ("javascript", code) if isinstance(code, str) else ("wasi", base64.b64encode(code).decode())
        self._call("PUT", f"/tools/{segment(name)}", language=language, code=text, description=description)

    def run_tool(self, name: str, input: Any = None) -> Any:
        return self._call("POST", f"/tools/{segment(name)}/run", input=input)["output"]

    def forget_tool(self, name: str) -> None:
        self._call("DELETE", f"/tools/{segment(name)}")

    def begin_task(
        self, request: str | None = None, *, examples: Sequence[Mapping[str, Any]] | None = None, id: str | None = None
    ) -> Answer:
        """Returns a plan: a `task_id`, the `lessons` to read, an `action`, and any `tool` to reuse."""
        return self._call("POST", "/tasks", request=request, examples=examples, id=id)

    def try_tool(self, task_id: str, tool: Mapping[str, Any], input: str | Sequence[str] | None = None) -> Answer:
        """Tests a draft, which has `description`, `language` and `code`, and runs it on input. Nothing is stored."""
        return self._call("POST", f"/tasks/{segment(task_id)}/trial", tool=tool, input=input)

    def finish_task(
        self,
        task_id: str,
        success: bool,
        *,
        lesson: str | None = None,
        tool: Mapping[str, Any] | None = None,
        approach: Sequence[str] | None = None,
        tokens: int | None = None,
        silent: bool | None = None,
    ) -> Answer:
        """Says how a task went, and offers a lesson or a tool. The answer has what the policy kept."""
        outcome = {"success": bool(success), "lesson": lesson, "tool": tool, "approach": approach}
        return self._call("POST", f"/tasks/{segment(task_id)}/outcome", **outcome, tokens=tokens, silent=silent)

    def _call(self, method: str, path: str, **fields: Any) -> Answer:
        return self._server.call(method, self._scope + path, fields)
