"""Mem0 and LangGraph's store as contestants. Needs the extra `peers`. See docs/reference/contestants.md."""

import os
import sqlite3
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The packages read these as they are imported, so the classes import them late.
os.environ.update(
    MEM0_TELEMETRY="False",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    LANGSMITH_TRACING="false",
    LANGSMITH_TRACING_V2="false",
    LANGCHAIN_TRACING_V2="false",
)

Entry = dict[str, Any]

_MINILM = "Xenova/all-MiniLM-L6-v2"
_ROLES = ("user", "assistant", "system", "tool")
_ALL = 10**9  # as the limit of a listing


class _Encoder:
    """A model of FastEmbed's, which keeps its vectors in the file that MEMPOLICY_PEER_VECTORS names, if any."""

    def __init__(self, model: str) -> None:
        import onnxruntime
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        onnxruntime.disable_telemetry_events()
        if model == _MINILM:
            TextEmbedding.add_custom_model(model, PoolingType.MEAN, True, ModelSource(hf=model), dim=384)
        self._name, self._model = model, TextEmbedding(model, threads=1)  # a run has a process for each core
        self.embedding_size: int = self._model.embedding_size
        self._kept = None
        if path := os.environ.get("MEMPOLICY_PEER_VECTORS"):
            try:  # LangGraph embeds on a thread of its own
                self._kept = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
                self._kept.executescript(
                    "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
            except sqlite3.Error as error:
                raise ValueError(f"MEMPOLICY_PEER_VECTORS is {path}: {error}; name a new file") from None

    def embed(self, texts: str | Sequence[str]) -> list[NDArray[np.float64]]:
        """Encodes each text alone, so that its vector is the same from the file and from the model."""
        return [self._vector(text) for text in ([texts] if isinstance(texts, str) else texts)]

    def _vector(self, text: str) -> NDArray[np.float64]:
        key = sha256(f"{self._name}\0{text}".encode()).digest()
        if self._kept and (row := self._kept.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()):
            return np.frombuffer(row[0], np.float64)
        vector = np.asarray(next(self._model.embed(text)), np.float64)
        if self._kept:
            self._kept.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", [key, vector.tobytes()])
        return vector


_encoder = cache(_Encoder)


class _Budgeted(ABC):
    """Holds a store that has no budget to one, by deleting its oldest messages."""

    def __init__(self, memory: int, count_tokens: Callable[[str], int], roles: Sequence[str]) -> None:
        if not set(roles) <= set(_ROLES):
            raise ValueError(f"roles is {roles!r}; give a list of some of {_ROLES}")
        self._room, self._budget, self._count_tokens, self._roles = memory, memory, count_tokens, roles
        self._stored: deque[tuple[str, int]] = deque()  # each key and its tokens, oldest first

    def add(self, text: str, id: str, role: str) -> None:
        tokens = self._count_tokens(text)
        if role not in self._roles or tokens > self._budget:
            return
        for key in self._put(text, id, role):
            self._stored.append((key, tokens))
            self._room -= tokens
        while self._room < 0:
            key, freed = self._stored.popleft()
            self._delete(key)
            self._room += freed

    @abstractmethod
    def _put(self, text: str, id: str, role: str) -> list[str]:
        """Returns the keys of what the store made of a message."""

    @abstractmethod
    def _delete(self, key: str) -> None: ...


class Mem0(_Budgeted):
    """Mem0 without its LLM (`infer=False`), on a Qdrant in memory, searching by vectors and BM25."""

    def __init__(
        self,
        memory: int,
        count_tokens: Callable[[str], int],
        roles: Sequence[str] = _ROLES,
        hits: int = 32,
        model: str = _MINILM,
    ) -> None:
        super().__init__(memory, count_tokens, roles)
        from bm25s.stopwords import STOPWORDS_EN_PLUS
        from fastembed import SparseTextEmbedding
        from mem0 import Memory

        encoder, self._hits = _encoder(model), hits
        self._mem0 = Memory.from_config(
            {
                "embedder": {"provider": "fastembed", "config": {"model": model}},
                "vector_store": {
                    "provider": "qdrant",
                    "config": {"path": ":memory:", "embedding_model_dims": encoder.embedding_size},
                },
                "llm": {"provider": "openai", "config": {"api_key": "never used"}},
                "history_db_path": ":memory:",
            }
        )
        self._mem0.embedding_model.dense_model = encoder
        # Left to itself, Mem0 downloads stop words, and goes on without BM25 if that fails. This reads no file.
        self._mem0.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", stopwords=set(STOPWORDS_EN_PLUS), specific_model_path="."
        )

    def _put(self, text: str, id: str, role: str) -> list[str]:
        added = self._mem0.add({"role": role, "content": text}, user_id="user", metadata={"source": id}, infer=False)
        return [item["id"] for item in added["results"]]

    def _delete(self, key: str) -> None:
        self._mem0.delete(key)

    def search(self, query: str) -> list[Entry]:
        found = self._mem0.search(query, filters={"user_id": "user"}, top_k=self._hits)
        return [{"text": item["memory"], "id": item["metadata"]["source"]} for item in found["results"]]

    def entries(self) -> list[str]:
        return [item["memory"] for item in self._mem0.get_all(filters={"user_id": "user"}, top_k=_ALL)["results"]]

    def close(self) -> None:
        self._mem0.close()


class LangGraph(_Budgeted):
    """LangGraph's `InMemoryStore`, with its index of vectors."""

    _NAMESPACE = ("memories",)

    def __init__(
        self,
        memory: int,
        count_tokens: Callable[[str], int],
        roles: Sequence[str] = _ROLES,
        hits: int = 32,
        model: str = _MINILM,
    ) -> None:
        super().__init__(memory, count_tokens, roles)
        from langgraph.store.memory import InMemoryStore

        encoder, self._hits = _encoder(model), hits

        def embed(texts: Sequence[str]) -> list[list[float]]:
            return [vector.tolist() for vector in encoder.embed(texts)]

        self._store = InMemoryStore(index={"dims": encoder.embedding_size, "embed": embed, "fields": ["text"]})

    def _put(self, text: str, id: str, role: str) -> list[str]:
        self._store.put(self._NAMESPACE, id, {"text": text})
        return [id]

    def _delete(self, key: str) -> None:
        self._store.delete(self._NAMESPACE, key)

    def search(self, query: str) -> list[Entry]:
        found = self._store.search(self._NAMESPACE, query=query, limit=self._hits)
        return [{"text": item.value["text"], "id": item.key} for item in found]

    def entries(self) -> list[str]:
        return [item.value["text"] for item in self._store.search(self._NAMESPACE, limit=_ALL)]
