"""Writes what Hugging Face's libraries give, for the tests of package neural.

    pip install -r bench/neural/requirements.txt
    python oracle.py tiny            two models of random weights, and tiny.json
    python oracle.py real STORIES    real.json; STORIES holds the corpus as ID.txt
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

HERE = Path(__file__).parent
STARTER = sorted((HERE / "../../../corpus/starter").glob("*.txt"))

AWKWARD = [
    "",
    " ",
    "Hello, world! It's 4:30, isn't it? I'LL go; they'd've gone 'round.",
    "  two  spaces,\ttab,\n\nparagraph\r\nCRLF \n and trailing   ",
    "Café naïve Ångström façade Straße İstanbul ΟΔΟΣ œuvre ﬁn Việt e\u0301 ǅ",
    "夜は静かだった。彼女はドアを開けた。她听见了脚步声。문이 열렸다 ｶﾀｶﾅ 𠀀",
    "Run! 😱👻 👩‍👩‍👧 🇫🇷 ❤️ 1️⃣ 👍🏽",
    "Привет, мир. مرحبا بالعالم שלום नमस्ते दुनिया สวัสดี",
    "“Quoted”—dashed… ‘it’s’ £5 ½ x² 3.14159 1,000,000 a_b $c^d `e` <f|g>",
    "no\u00a0break\u2003em\u2028line\u200bzero\u00adsoft\ufeffmark\x00\x1c\x85\ufffd\ue000 end",
    "a<|endoftext|>b <|endoftext|> [CLS] x[SEP]y [MASK] [cls] ##ing",
    "a" * 101 + " " + "ab" * 50 + " " + "!" * 70 + " " * 40 + "1234567890" * 3,
]
MODES = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]


def rounded(values: Any) -> list[float]:
    return [round(float(value), 6) for value in values]


def ids_of(tokenizer: Any, text: str) -> list[int]:
    return list(tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])


def scorer(name: str, text: str) -> dict[str, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    ids = torch.tensor([ids_of(tokenizer, text)[: model.config.n_positions]])
    with torch.inference_mode():
        logits = model(ids).logits[0, :-1].double()
    nats = torch.nn.functional.cross_entropy(logits, ids[0, 1:], reduction="none")
    return {"awkward": [ids_of(tokenizer, t) for t in AWKWARD], "ids": ids[0].tolist(), "nats": rounded(nats)}


def encoder(name: str, texts: list[str]) -> dict[str, Any]:
    model = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": torch.float32})
    texts = [t for t in texts if t.strip() and len(ids_of(model.tokenizer, t)) <= model.max_seq_length - 2]
    return {
        "awkward": [ids_of(model.tokenizer, t) for t in AWKWARD],
        "texts": texts,
        "vectors": [rounded(vector) for vector in model.encode(texts)],
    }


def shake(model: torch.nn.Module) -> None:
    """Fresh biases are 0 and gains 1, which would hide their misuse."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(torch.randn_like(parameter) * 0.25)


def make_gpt2(folder: Path) -> None:
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train([str(path) for path in STARTER], vocab_size=811, special_tokens=["<|endoftext|>"], show_progress=False)
    config = transformers.GPT2Config(
        vocab_size=811, n_positions=320, n_embd=20, n_head=2, n_layer=2, bos_token_id=0, eos_token_id=0
    )
    model = transformers.GPT2LMHeadModel(config)
    shake(model)
    model.save_pretrained(folder)
    trained.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "generation_config.json").unlink()


def make_bert(folder: Path) -> None:
    trained = tokenizers.BertWordPieceTokenizer()
    trained.train([str(path) for path in STARTER], vocab_size=500, show_progress=False)
    config = transformers.BertConfig(
        vocab_size=500, max_position_embeddings=160, hidden_size=14, num_attention_heads=1,
        num_hidden_layers=2, intermediate_size=780,
    )
    model = transformers.BertModel(config)
    shake(model)
    model.half().save_pretrained(folder)
    transformers.BertTokenizer(vocab=trained.get_vocab()).save_pretrained(folder)
    parts = [modules.Transformer(str(folder), max_seq_length=128), modules.Pooling(14, MODES), modules.Normalize()]
    SentenceTransformer(modules=parts, device="cpu").save(str(folder), create_model_card=False)


def story_digests(name: str, stories: Path) -> dict[str, str]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    digests = {}
    for path in sorted(stories.glob("*.txt")):
        ids = ids_of(tokenizer, path.read_bytes().decode())
        digests[path.stem] = hashlib.sha256(" ".join(map(str, ids)).encode()).hexdigest()[:16]
    return digests


def main() -> None:
    text = STARTER[0].read_text(encoding="utf-8")
    words = text.split()
    passages = AWKWARD[2:8] + [" ".join(words[n : 2 * n]) for n in (1, 9, 24, 45, 190, 380)]
    if sys.argv[1] == "tiny":
        torch.manual_seed(1)
        for name, make in (("gpt2", make_gpt2), ("bert", make_bert)):
            shutil.rmtree(HERE / name, ignore_errors=True)
            make(HERE / name)
        models = {"gpt2": scorer(str(HERE / "gpt2"), text), "bert": encoder(str(HERE / "bert"), passages)}
    else:
        gpt2, minilm = "openai-community/gpt2", "sentence-transformers/all-MiniLM-L6-v2"
        models = {name: scorer(name, text) for name in (gpt2, "distilbert/distilgpt2")}
        multilingual = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
        models |= {name: encoder(name, passages) for name in (minilm, multilingual, "intfloat/e5-small-v2")}
        for name in (gpt2, minilm, multilingual):
            models[name]["stories"] = story_digests(name, Path(sys.argv[2]))
    fixture = {"transformers": transformers.__version__, "awkward": AWKWARD, "models": models}
    (HERE / f"{sys.argv[1]}.json").write_text(json.dumps(fixture, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
