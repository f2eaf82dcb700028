"""Clients for `mempolicy serve`. Answers are the server's JSON, which its /openapi.json describes.

This folder also installs by itself, as `mempolicy_client`. So it imports nothing from above,
and only its adapters import anything outside the standard library.
"""

from ._async import AsyncClient
from ._client import Client
from ._http import Answer, MempolicyError, ServerError

__all__ = ["Answer", "AsyncClient", "Client", "MempolicyError", "ServerError"]
