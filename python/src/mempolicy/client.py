"""A client for `mempolicy serve`. Answers are the server's JSON, which its /openapi.json describes."""

import base64
import http.client
import json
import os
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from typing import Any, cast
from urllib.parse import quote, urlencode, urlsplit

from ._bridge import MempolicyError

Answer = dict[str, Any]


class ServerError(MempolicyError):
    """The server has refused a request."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return f"{self.args[1]} (HTTP {self.status})"


class Client:
    """The memory of one scope, such as a user. Threads may share it. The token defaults to MEMPOLICY_TOKEN."""

    def __init__(
        self, scope: str, url: str = "http://127.0.0.1:7437", *, token: str | None = None, timeout: float = 60
    ) -> None:
        self._url, self._timeout = urlsplit(url), timeout
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError(f"url is {url!r}; write it like http://127.0.0.1:7437")
        self._scope = f"{self._url.path.rstrip('/')}/v1/scopes/{_segment(scope)}"
        self._headers = {"Content-Type": "application/json"}
        if token := (os.environ.get("MEMPOLICY_TOKEN", "") if token is None else token).strip():
            self._headers["Authorization"] = f"Bearer {token}"

    def observe(
        self,
        text: str,
        *,
        role: str | None = None,
        time: datetime | str | None = None,
        id: str | None = None,
        session: str | None = None,
    ) -> Answer:
        """Gives the memory a message. A time without a zone is UTC, and an id makes it harmless to send again."""
        when = time.isoformat() if isinstance(time, datetime) else time
        return self._call("POST", "/observe", text=text, role=role, time=when, id=id, session=session)

    def recall(self, query: str, *, max_tokens: int | None = None) -> Answer:
        """Returns `context` for a prompt, its `entries`, and a `recall_id` for feedback."""
        return self._call("POST", "/recall", query=query, max_tokens=max_tokens)

    def feedback(
        self,
        recall_id: str,
        *,
        success: bool | float | None = None,
        used: Sequence[str] | None = None,
        stale: Sequence[str] | bool | None = None,
    ) -> None:
        """Says how a recall went. Whatever is left out counts as unknown.

        `used` and `stale` take an entry's `part`, or a message's id for all that was recalled of it.
        """
        rating = None if success is None else float(success)  # NumPy's numbers are not JSON
        self._call("POST", "/feedback", recall_id=recall_id, success=rating, used=used, stale=stale)

    def entries(self) -> list[Answer]:
        return list(self._call("GET", "/entries")["entries"])

    def pin(self, id: str, pinned: bool = True) -> None:
        """Keeps every entry of a message, or the one with this `part`, from being changed or forgotten."""
        self._call("PUT" if pinned else "DELETE", f"/entries/{_segment(id)}/pin")

    def forget(self, id: str) -> None:
        """Erases a message, with all its parts, for good."""
        self._call("DELETE", f"/entries/{_segment(id)}")

    def search(self, query: str, *, limit: int = 20) -> list[Answer]:
        """Searches the transcript, which has the messages that the memory no longer holds."""
        return list(self._call("GET", "/transcript?" + urlencode({"query": query, "limit": limit}))["messages"])

    def export(self) -> Answer:
        return self._call("GET", "/export")

    def forget_scope(self) -> None:
        """Erases the scope's entries, transcript, recalls and tools for good."""
        self._call("DELETE", "")

    def tools(self) -> list[Answer]:
        return list(self._call("GET", "/tools")["tools"])

    def add_tool(self, name: str, code: str | bytes, *, description: str | None = None) -> None:
        """Stores a script that defines `function run(input)`, or the bytes of a WASI module."""
        language, text = ("javascript", code) if isinstance(code, str) else ("wasi", base64.b64encode(code).decode())
        self._call("PUT", f"/tools/{_segment(name)}", language=language, code=text, description=description)

    def run_tool(self, name: str, input: Any = None) -> Any:
        return self._call("POST", f"/tools/{_segment(name)}/run", input=input)["output"]

    def forget_tool(self, name: str) -> None:
        self._call("DELETE", f"/tools/{_segment(name)}")

    def _call(self, method: str, path: str, **fields: Any) -> Answer:
        body = json.dumps({key: value for key, value in fields.items() if value is not None}) if fields else None
        # Not urllib, which would send the token through proxies and after redirects.
        connect = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connect(self._url.netloc, timeout=self._timeout)) as connection:
                connection.request(method, self._scope + path, body, self._headers)
                response = connection.getresponse()
                text = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            raise MempolicyError(f"{self._url.netloc} did not answer ({error}); start `mempolicy serve`") from error
        try:
            answer = cast(Answer, json.loads(text))
        except ValueError:
            raise ServerError(response.status, f"the answer is not JSON: {text[:200].strip()!r}") from None
        if response.status != 200:
            raise ServerError(response.status, answer.get("error", text[:200]))
        return answer


def _segment(name: str) -> str:
    """Makes one step of a path from any name, even `..`."""
    if name == "":
        raise ValueError("a scope, id or name is empty; give one")
    return quote(str(name), safe="").replace(".", "%2E")
