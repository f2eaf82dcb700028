"""Times ONNX Runtime on one core with the 32-bit all-MiniLM-L6-v2.

Each line of input is a list of batches of texts. The answer is the CPU-seconds that they took to encode.
"""

import json
import os
import sys
import time

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["TOKENIZERS_PARALLELISM"] = "false"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer


def main() -> None:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), options)
    tokenizer = Tokenizer.from_file(sys.argv[1])
    tokenizer.enable_truncation(256)
    tokenizer.enable_padding()
    for line in sys.stdin.buffer:
        batches = json.loads(line)
        start = time.process_time()
        for batch in batches:
            encodings = tokenizer.encode_batch(batch)
            ids = np.array([e.ids for e in encodings])
            mask = np.array([e.attention_mask for e in encodings])
            states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
            states.sum(axis=1, where=mask[:, :, None] > 0)
        print(time.process_time() - start, flush=True)


if __name__ == "__main__":
    main()
