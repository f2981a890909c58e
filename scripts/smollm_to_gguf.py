"""Convert a SmolLM2 model on Hugging Face to an 8-bit GGUF file for llama.cpp.

    pip install gguf huggingface_hub safetensors ml_dtypes
    python scripts/smollm_to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct model.gguf

It is for machines that cannot fetch a ready-made GGUF file. llama.cpp's own
converter knows many more models, and needs PyTorch.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (lets NumPy read bfloat16)
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open


def read_json(repo: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(repo, name)).read_text(encoding="utf-8"))


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def add_tokenizer(writer: gguf.GGUFWriter, repo: str, config: dict[str, Any]) -> None:
    tokenizer = read_json(repo, "tokenizer.json")
    vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(repo, "tokenizer_config.json")["chat_template"])


def interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring pairs of a head's rows, where transformers rotates its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_tensors(writer: gguf.GGUFWriter, repo: str, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(hf_hub_download(repo, "model.safetensors"), "numpy") as tensors:
        for name in sorted(tensors.keys()):
            weights = tensors.get_tensor(name).astype(np.float32)
            if heads := rotated.get(name.split(".")[-2]):
                weights = interleave(weights, heads)
            kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
            target = names.get_name(name, try_suffixes=[".weight"])
            if target is None:
                sys.exit(f"{repo} has a tensor that a Llama model does not: {name}")
            writer.add_tensor(target, gguf.quantize(weights, kind), raw_dtype=kind)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    repo, out = sys.argv[1], Path(sys.argv[2])
    config = read_json(repo, "config.json")
    unfinished = out.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    writer.add_name(repo.split("/")[-1])
    add_shape(writer, config)
    add_tokenizer(writer, repo, config)
    add_tensors(writer, repo, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(out)


if __name__ == "__main__":
    main()
