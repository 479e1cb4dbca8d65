"""mem0 as `peers` runs it, in its own Python: no language model, embedded Qdrant, MiniLM on ONNX.

`peers_mem0.py MODEL STORE` reads `[method, argument]` lines, and answers each with `[seconds, count]`.
"""

import hashlib
import json
import sys
import time
import uuid
from datetime import UTC, datetime
from unittest.mock import patch

import numpy as np
import onnxruntime
from mem0 import Memory
from mem0.utils.factory import EmbedderFactory, LlmFactory
from tokenizers import Tokenizer

OWNER = {"user_id": "user"}
BATCH = 8


class MiniLM:
    """mem0's own ONNX embedder, fastembed, would also add a keyword search to its time."""

    def __init__(self, folder):
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        # To the longest of a batch; the file would pad even a short question to the limit.
        self.tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        # Or its idle threads would take the cores from whatever is timed next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = onnxruntime.InferenceSession(
            f"{folder}/onnx/model_quantized.onnx", options, providers=["CPUExecutionProvider"]
        )

    def embed(self, text, memory_action=None):
        return self.embed_batch([text])[0]

    def embed_batch(self, texts, memory_action=None):
        encoded = self.tokenizer.encode_batch(texts)
        ids = np.array([each.ids for each in encoded])
        mask = np.array([each.attention_mask for each in encoded])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        pooled = (self.session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).tolist()


def opened(model, store):
    qdrant = {"path": f"{store}/qdrant", "embedding_model_dims": 384, "on_disk": True}
    config = {
        "vector_store": {"provider": "qdrant", "config": qdrant},
        "history_db_path": f"{store}/history.db",
    }
    with (
        patch.object(EmbedderFactory, "create", return_value=MiniLM(model)),
        patch.object(LlmFactory, "create", return_value=None),
    ):
        return Memory.from_config(config)


def fill(memory, texts):
    """Leaves the points and the history that `add` would."""
    now, embedder = datetime.now(UTC).isoformat(), memory.embedding_model
    shared = {"role": "user", "created_at": now, "updated_at": now}
    # Texts of a like length need the least padding.
    texts = sorted(texts, key=lambda text: len(embedder.tokenizer.encode(text)))
    ids = [str(uuid.uuid4()) for _ in texts]
    batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
    vectors = [vector for batch in batches for vector in embedder.embed_batch(batch)]
    payloads = [
        OWNER
        | shared
        | {"data": text, "text_lemmatized": text, "hash": hashlib.md5(text.encode()).hexdigest()}
        for text in texts
    ]
    memory.vector_store.insert(vectors=vectors, payloads=payloads, ids=ids)
    memory.db.batch_add_history(
        [
            shared | {"memory_id": id, "new_memory": text, "event": "ADD"}
            for id, text in zip(ids, texts, strict=True)
        ]
    )
    return len(ids)


def main(model, store):
    memory = opened(model, store)
    client = memory.vector_store.client
    methods = {
        "fill": lambda texts: fill(memory, texts),
        "count": lambda _: client.count(memory.collection_name).count,
        "write": lambda text: len(memory.add(text, infer=False, **OWNER)["results"]),
        "search": lambda query: len(memory.search(query, top_k=10, filters=OWNER)["results"]),
    }
    for method, argument in map(json.loads, sys.stdin):
        start = time.perf_counter()
        count = methods[method](argument)
        print(json.dumps([time.perf_counter() - start, count]), flush=True)
    client.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
