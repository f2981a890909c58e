"""Repeats in PyTorch what flow did, checks flow's numbers, and prints the cost as JSON.

    peer.py gpt2|minilm THREADS    in the folder that holds flow's out/

Only the computation is timed, after a warm-up: not the imports, nor loading the weights.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import threadpoolctl
import torch

WINDOW, CONTEXT = 1024, 256


def read(name: str, column: str) -> list[Any]:
    with (Path("out") / name).open(encoding="utf-8") as lines:
        return [json.loads(line)[column] for line in lines]


def timed(work: Callable[[], Any]) -> tuple[Any, dict[str, float]]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def gpt2() -> dict[str, float]:
    from transformers import GPT2LMHeadModel

    # The fused form of the same activation is faster than the one that the configuration names.
    model = GPT2LMHeadModel.from_pretrained(
        "openai-community/gpt2", dtype=torch.float32, activation_function="gelu_pytorch_tanh"
    )
    ids = torch.tensor(read("tokens.jsonl", "token"))
    windows, done = [], 1
    while done < len(ids):
        start = max(0, done - CONTEXT)
        end = min(len(ids), start + WINDOW)
        windows.append((ids[start:end], end - done))
        done = end

    def score(window: torch.Tensor, scored: int) -> torch.Tensor:
        logits = model(window[None, :-1], use_cache=False, logits_to_keep=scored).logits[0]
        return torch.nn.functional.cross_entropy(logits, window[-scored:], reduction="none")

    score(*windows[0])
    nats, cost = timed(lambda: torch.cat([score(*window) for window in windows]))
    error = np.abs(nats.numpy() - np.array(read("tokens.jsonl", "surprisal")[1:])).max()
    width, layers = model.config.n_embd, model.config.n_layer
    flop = 0
    for window, scored in windows:
        n = len(window) - 1
        # The last block needs only keys and values of the context, and the count leaves the rest out.
        flop += layers * n * (24 * width**2 + 2 * width * n) + 2 * scored * width * model.config.vocab_size
        flop -= (n - scored) * (20 * width**2 + 2 * width * (n - scored))
    return cost | {"tokens": len(ids), "flop": flop, "error": float(error)}


def minilm() -> dict[str, float]:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    texts = read("segments.jsonl", "text")
    lengths = [len(ids) for ids in model.tokenizer(texts)["input_ids"]]
    if max(lengths) > model.max_seq_length:
        sys.exit("a text is too long: PyTorch would cut it, and do less work")
    model.encode(texts[:32])
    vectors, cost = timed(lambda: model.encode(texts))
    error = 1 - (vectors * np.array(read("embeddings.jsonl", "embedding"))).sum(axis=1).min()
    width, layers = 384, 6
    flop = sum(layers * n * (24 * width**2 + 4 * width * n) for n in lengths)
    return cost | {"tokens": sum(lengths), "flop": flop, "error": float(error)}


def openblas(threads: int) -> dict[str, float]:
    """One product of the size of GPT-2's largest, again and again."""
    random = np.random.default_rng(1)
    a, b = random.random((1024, 768), dtype=np.float32), random.random((768, 3072), dtype=np.float32)
    c, repeats = a @ b, 60
    with threadpoolctl.threadpool_limits(threads):
        _, cost = timed(lambda: [np.matmul(a, b, out=c) for _ in range(repeats)])
    return cost | {"flop": repeats * 2 * 1024 * 768 * 3072}


def main() -> None:
    threads = int(sys.argv[2])
    torch.set_num_threads(threads)
    with torch.inference_mode():
        peer = {"gpt2": gpt2, "minilm": minilm}[sys.argv[1]]()
    blas = np.show_config(mode="dicts")["Build Dependencies"]["blas"]
    print(json.dumps({
        "torch": peer | {"name": f"PyTorch {torch.__version__.split('+')[0]}"},
        "blas": openblas(threads) | {"name": f"{blas['name']} {blas['version']}"},
    }))


if __name__ == "__main__":
    main()
