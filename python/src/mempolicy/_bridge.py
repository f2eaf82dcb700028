"""The child process, `mempolicy bridge`, and the requests that it answers."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import weakref
from typing import IO, Any, cast

from .client import MempolicyError as MempolicyError

PROTOCOL = 2


def find_binary() -> str:
    name = os.environ.get("MEMPOLICY_BINARY") or "mempolicy"
    if path := shutil.which(name):
        return path
    raise MempolicyError(
        f"the program {name!r} was not found; run `go install ./cmd/mempolicy` in the clone, "
        "then put it on PATH or set MEMPOLICY_BINARY to its path"
    )


def _stop(process: "subprocess.Popen[bytes]", *files: IO[bytes]) -> None:
    process.kill()
    process.wait()
    for file in files:
        with contextlib.suppress(OSError):  # a request may be stuck in the buffer
            file.close()


def _plain(value: Any) -> Any:
    """Gives JSON the paths and NumPy values that it does not know."""
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


class Bridge:
    """One child. It ends when this is closed or collected, and by itself if Python dies."""

    def __init__(self) -> None:
        binary = find_binary()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - a pipe could fill up
        try:
            # In its own session, so that Ctrl-C between steps leaves the environment usable.
            self._process = subprocess.Popen(
                [binary, "bridge"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                start_new_session=True,
            )
        except OSError as error:
            self._stderr.close()
            raise MempolicyError(f"{binary} does not start ({error}); build it again on this machine") from error
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self.close = weakref.finalize(self, _stop, self._process, self._requests, self._replies, self._stderr)

    def open(self, **opening: Any) -> dict[str, Any]:
        try:
            return cast(dict[str, Any], self.call({"open": {"protocol": PROTOCOL, **opening}})[0]["setup"])
        except BaseException:
            self.close()
            raise

    def call(self, request: dict[str, Any], size: int = 0) -> tuple[dict[str, Any], bytes]:
        """Returns the reply, and the `size` bytes that follow it."""
        if not self.close.alive:
            raise MempolicyError("the environment is closed, or its program has stopped; make a new one")
        line = json.dumps(request, default=_plain, allow_nan=False).encode() + b"\n"
        try:
            reply, payload = self._exchange(line, size)
        except (OSError, EOFError, ValueError) as error:
            raise self._failure() from error
        except BaseException:
            self.close()  # half an exchange cannot be resumed
            raise
        if "error" in reply:
            raise MempolicyError(reply["error"])
        return reply, payload

    def _exchange(self, line: bytes, size: int) -> tuple[dict[str, Any], bytes]:
        self._requests.write(line)
        self._requests.flush()
        reply = json.loads(self._replies.readline())
        if "error" in reply:
            return reply, b""
        payload = self._replies.read(size)
        if len(payload) < size:
            raise EOFError
        return reply, payload

    def _failure(self) -> MempolicyError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        status = self._process.returncode
        self._stderr.seek(0)
        said = self._stderr.read(2000).decode(errors="replace").strip()
        self.close()
        if status is None:
            how = "gave an answer that is not understood"
        else:
            how = f"was killed by signal {-status}" if status < 0 else f"stopped with status {status}"
        return MempolicyError(
            f"`mempolicy bridge` {how}{': ' + said if said else ''}; "
            "make a new environment, and check that the program and this package come from one clone"
        )
