"""Runs an encoder in PyTorch and ONNX Runtime on the texts that flow read, and prints their costs and answers as JSON.

    encoders.py MODEL label|entities|embedding THREADS REPEATS CACHE FILE...

Each FILE has a JSON object with a text on each line. Tokenizing and the computation are timed, after a warm-up. The
exported ONNX files are kept in the folder CACHE.
"""

import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import transformers
from torch.utils.mkldnn import MkldnnLinear

# Texts are sorted by length and batched up to this many tokens, which leaves little padding.
BATCH_TOKENS = 640

Batch = dict[str, np.ndarray]
Peer = Callable[[Batch], np.ndarray]


class Encoder(torch.nn.Module):
    """A model with the step that turns its output into probabilities or a unit vector."""

    def __init__(self, name: str, output: str, attention: str | None) -> None:
        super().__init__()
        loader = {
            "label": transformers.AutoModelForSequenceClassification,
            "entities": transformers.AutoModelForTokenClassification,
            "embedding": transformers.AutoModel,
        }[output]
        self.model = loader.from_pretrained(name, dtype=torch.float32, attn_implementation=attention)
        self.output = output
        self.eval()

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        result = self.model(input_ids=input_ids, attention_mask=attention_mask)[0]
        if self.output == "embedding":
            return torch.nn.functional.normalize((result * attention_mask[..., None]).sum(1))
        return result.softmax(-1)


def batches(tokenizer: Any, texts: list[str]) -> list[tuple[list[int], Batch]]:
    """Returns each batch with the indices of its texts."""
    ids = tokenizer(texts)["input_ids"]
    groups: list[list[int]] = [[]]
    for i in sorted(range(len(ids)), key=lambda i: len(ids[i])):
        if groups[-1] and (len(groups[-1]) + 1) * len(ids[i]) > BATCH_TOKENS:
            groups.append([])
        groups[-1].append(i)
    return [(g, dict(tokenizer.pad({"input_ids": [ids[i] for i in g]}, return_tensors="np"))) for g in groups]


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """Returns the CPU seconds that a call took, and its result."""
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def pytorch(name: str, output: str, example: Batch) -> Peer:
    """Uses PyTorch's own linear layers or oneDNN's, whichever are faster on this processor."""
    model = Encoder(name, output, None)

    def run(batch: Batch) -> np.ndarray:
        with torch.inference_mode():
            return model(**{key: torch.from_numpy(value) for key, value in batch.items()}).numpy()

    def try_layers(layers: dict[str, torch.nn.Module]) -> float:
        for path, layer in layers.items():
            model.set_submodule(path, layer)
        return min(timed(run, example)[0] for _ in range(2))

    own = {path: layer for path, layer in model.named_modules() if isinstance(layer, torch.nn.Linear)}
    if torch.backends.mkldnn.is_available():
        packed = {path: MkldnnLinear(layer, torch.float32) for path, layer in own.items()}
        if try_layers(own) < try_layers(packed):
            try_layers(own)
    return run


def export(name: str, output: str, example: Batch, float32: Path, int8: Path) -> None:
    """Fuses the graph with ONNX Runtime's optimizer for transformers, and then quantizes it dynamically."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model, names = Encoder(name, output, "eager"), ["input_ids", "attention_mask"]
    float32.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        model, tuple(torch.from_numpy(example[key]) for key in names), float32, dynamo=False, opset_version=17,
        input_names=names, dynamic_axes={key: {0: "texts", 1: "tokens"} for key in names},
    )
    config = model.model.config
    fused = optimize_model(str(float32), "bert", config.num_attention_heads, config.hidden_size, opt_level=0)
    fused.save_model_to_file(str(float32))
    unfinished = int8.with_suffix(".part")
    quantize_dynamic(float32, unfinished, per_channel=True, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
    unfinished.rename(int8)


def onnx_runtime(path: Path, threads: int) -> Peer:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    types = {given.name: np.int32 if given.type == "tensor(int32)" else np.int64 for given in session.get_inputs()}
    return lambda batch: session.run(None, {key: batch[key].astype(types[key]) for key in types})[0]


def run_all(peer: Peer, tokenizer: Any, texts: list[str]) -> list[np.ndarray]:
    results: dict[int, np.ndarray] = {}
    for indices, batch in batches(tokenizer, texts):
        for i, result in zip(indices, peer(batch), strict=True):
            results[i] = result
    return [results[i] for i in range(len(texts))]


def answer(output: str, labels: dict[int, str], tokenizer: Any, text: str, result: np.ndarray) -> dict[str, Any]:
    """Puts a result in the form of the type answer in bench/neural_answers.go."""
    if output == "embedding":
        return {"vector": result.tolist()}
    if output == "label":
        return {"labels": [labels[int(result.argmax())]]}
    encoding = tokenizer(text)
    words = [encoding.char_to_word(letters.start()) for letters in re.finditer(r"[^\W\d_]+", text)]
    tags = [labels[int(result[encoding.word_to_tokens(word).start].argmax())] for word in words]
    return {"labels": [tag.partition("-")[2] for tag in tags]}


def main() -> None:
    name, output, threads, repeats, cache, *files = sys.argv[1:]
    torch.set_num_threads(int(threads))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, model_input_names=["input_ids", "attention_mask"])
    samples = [[json.loads(line)["text"] for line in Path(f).read_text(encoding="utf-8").splitlines()] for f in files]
    example = batches(tokenizer, samples[0][:8])[0][1]

    folder = Path(cache) / onnxruntime.__version__ / name
    float32, int8 = folder / "float32.onnx", folder / "int8.onnx"
    if not int8.exists():
        export(name, output, example, float32, int8)
    peers = {
        f"PyTorch {torch.__version__.split('+')[0]}": lambda: pytorch(name, output, example),
        f"ONNX Runtime {onnxruntime.__version__}": lambda: onnx_runtime(float32, int(threads)),
        f"ONNX Runtime {onnxruntime.__version__}, int8": lambda: onnx_runtime(int8, int(threads)),
    }
    reports: list[list[dict[str, Any]]] = [[] for _ in samples]
    labels = transformers.AutoConfig.from_pretrained(name).id2label
    for peer_name, load in peers.items():
        peer = load()
        for report, texts in zip(reports, samples, strict=True):
            peer(batches(tokenizer, texts)[0][1])
            runs = [timed(run_all, peer, tokenizer, texts) for _ in range(int(repeats))]
            report.append({
                "name": peer_name,
                "cpu": statistics.median(seconds for seconds, _ in runs),
                "tokens": sum(len(ids) for ids in tokenizer(texts)["input_ids"]),
                "answers": [answer(output, labels, tokenizer, *pair) for pair in zip(texts, runs[0][1], strict=True)],
            })
    print(json.dumps(reports))


if __name__ == "__main__":
    main()
