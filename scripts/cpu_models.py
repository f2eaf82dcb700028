"""Serves one small model in 8 bits on loopback, behind OpenAI's API, for the figures in docs/.

    pip install ctranslate2 transformers torch
    python scripts/cpu_models.py sentence-transformers/all-MiniLM-L6-v2 --port 18091
    python scripts/cpu_models.py google/flan-t5-large --port 18090

It decodes greedily and has no JSON mode, so it suits only the reader and embeddings.
"""

import argparse
import json
import tempfile
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import ctranslate2
import numpy as np
import transformers

Json = dict[str, Any]


class Model:
    def __init__(self, name: str, threads: int) -> None:
        self.name = name.rpartition("/")[2]
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        config = transformers.AutoConfig.from_pretrained(name)
        runner = {"bert": ctranslate2.Encoder, "t5": ctranslate2.Translator}.get(
            config.model_type, ctranslate2.Generator
        )
        with tempfile.TemporaryDirectory() as folder:
            ctranslate2.converters.TransformersConverter(name).convert(folder, quantization="int8", force=True)
            self.runner = runner(folder, compute_type="int8", intra_threads=threads)
        self.busy = threading.Lock()
        self.waiting: deque[tuple[Json, Future[Json]]] = deque()

    def embed(self, request: Json) -> Json:
        with self.busy:  # truncating changes the tokeniser's settings
            rows = self.tokenizer(request["input"], truncation=True, max_length=256)["input_ids"]
        order, data = sorted(range(len(rows)), key=lambda i: len(rows[i])), []
        for start in range(0, len(order), 8):  # texts of like length need little padding
            batch = order[start : start + 8]
            states = np.array(self.runner.forward_batch([rows[i] for i in batch]).last_hidden_state)
            for i, state in zip(batch, states, strict=True):
                data.append({"index": i, "embedding": state[: len(rows[i])].mean(0).tolist()})
        return {"data": data, "usage": {"prompt_tokens": sum(map(len, rows))}}

    def chat(self, request: Json) -> Json:
        """Answers the requests that are waiting as one batch, which reads the weights once for each token."""
        answer: Future[Json] = Future()
        self.waiting.append((request, answer))
        with self.busy:
            if not answer.done():
                requests, answers = zip(*[self.waiting.popleft() for _ in range(len(self.waiting))], strict=True)
                try:
                    for each, body in zip(answers, self.complete(requests), strict=True):
                        each.set_result(body)
                except Exception as error:
                    for each in answers:
                        each.set_exception(error)
        return answer.result()

    def complete(self, requests: Sequence[Json]) -> list[Json]:
        chats, limit = [r["messages"] for r in requests], max(r["max_tokens"] for r in requests)
        if isinstance(self.runner, ctranslate2.Translator):
            texts = ["\n".join(message["content"] for message in chat) for chat in chats]
            prompts = [self.tokenizer.tokenize(text, add_special_tokens=True) for text in texts]
            results = self.runner.translate_batch(prompts, beam_size=1, max_input_length=0, max_decoding_length=limit)
            replies = [result.hypotheses[0] for result in results]
        else:
            texts = self.tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
            prompts = [self.tokenizer.tokenize(text) for text in texts]
            results = self.runner.generate_batch(prompts, max_length=limit, include_prompt_in_result=False)
            replies = [result.sequences[0] for result in results]
        return [self.completion(*each) for each in zip(requests, prompts, replies, strict=True)]

    def completion(self, request: Json, prompt: list[str], reply: list[str]) -> Json:
        reply = reply[: request["max_tokens"]]
        content = self.tokenizer.decode(self.tokenizer.convert_tokens_to_ids(reply), skip_special_tokens=True)
        ending = "length" if len(reply) == request["max_tokens"] else "stop"
        return {
            "choices": [{"message": {"role": "assistant", "content": content}, "finish_reason": ending}],
            "usage": {"prompt_tokens": len(prompt), "completion_tokens": len(reply)},
        }


def serve(model: Model, port: int) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.answer({"data": [{"id": model.name}]})

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.answer(model.embed(request) if self.path.endswith("/embeddings") else model.chat(request))

        def answer(self, body: Json) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    print(f"serving {model.name} at http://127.0.0.1:{port}/v1", flush=True)
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="a Hugging Face name or a folder")
    parser.add_argument("--port", type=int, default=18090)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    serve(Model(args.model, args.threads), args.port)
