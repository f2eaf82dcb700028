"""Requests to the server, and their errors."""

import http.client
import json
import os
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import date
from typing import Any, cast
from urllib.parse import quote, urlencode, urlsplit

Answer = dict[str, Any]


class MempolicyError(RuntimeError):
    """The program is missing, has stopped, or has refused a request."""


class ServerError(MempolicyError):
    """The server has refused a request."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return f"{self.args[1]} (HTTP {self.status})"


class Server:
    """It holds no connection between requests, so it needs no closing."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self._url, self._timeout = urlsplit(url), timeout
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError(f"url is {url!r}; write it like http://127.0.0.1:7437")
        self._headers = {"Content-Type": "application/json"}
        if token := (os.environ.get("MEMPOLICY_TOKEN", "") if token is None else token).strip():
            self._headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, path: str, fields: Mapping[str, Any]) -> Answer:
        """Sends the fields that are not None: in the URL of a GET, and otherwise as JSON."""
        given = {key: value for key, value in fields.items() if value is not None}
        path, body = self._url.path.rstrip("/") + path, None
        if method == "GET" and given:
            path += "?" + urlencode(given)
        elif given:
            body = json.dumps(given, ensure_ascii=False, default=_plain).encode(errors="backslashreplace")
        status, text = self._send(method, path, body)
        try:
            answer = cast(Answer, json.loads(text))
        except ValueError:
            raise ServerError(status, f"the answer is not JSON: {text[:200].strip()!r}") from None
        if status != 200:
            raise ServerError(status, answer.get("error", text[:200]))
        return answer

    def _send(self, method: str, path: str, body: bytes | None) -> tuple[int, str]:
        # Not urllib, which would send the token through proxies and after redirects.
        connect = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connect(self._url.netloc, timeout=self._timeout)) as connection:
                connection.connect()
                with suppress(ConnectionError):  # a body that is too large is refused before it has all gone
                    connection.request(method, path, body, self._headers)
                response = connection.getresponse()
                return response.status, response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            raise MempolicyError(f"{self._url.netloc} did not answer ({error}); start `mempolicy serve`") from error


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON; give a string, a number, a list or a dict")


def segment(name: str) -> str:
    """Makes one step of a path from any name, even `..`."""
    if name == "":
        raise ValueError("a scope, id or name is empty; give one")
    return quote(str(name), safe="").replace(".", "%2E")
