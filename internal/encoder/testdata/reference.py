"""Prints the token ids and the vectors that sentence-transformers gives.

    python reference.py FOLDER... <texts.json

The output has an object for each folder, with its "tokens" and "vectors".
"""

import json
import os
import sys

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_OFFLINE"] = "1"

import torch
from sentence_transformers import SentenceTransformer


def main() -> None:
    torch.set_num_threads(1)
    texts = json.load(sys.stdin.buffer)
    answers = []
    for folder in sys.argv[1:]:
        model = SentenceTransformer(folder, device="cpu")
        vectors = model.encode(texts, batch_size=4, normalize_embeddings=True)
        tokens = model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"]
        answers.append({"tokens": tokens, "vectors": vectors.tolist()})
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
