"""Writes what Hugging Face's libraries give, for the tests of package neural.

    pip install -r bench/neural/requirements.txt
    python oracle.py tiny [NAME...]     models of random weights, and tiny.json
    python oracle.py real [NAME...]     real.json; the folder $STORIES holds the corpus as ID.txt
    python oracle.py large [NAME...]    large.json, for the models that CI does not download

With names, only those models are written again.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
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
NAMES = [
    "Mr. Sherlock Holmes and Dr. Watson left Baker Street for the Bank of England, where Irene Adler's maid waited.",
    "Zoë Müller-Żółkiewska, a German, met Søren Kierkegaard in São Paulo.\n\n“Okonkwo!” cried O’Brien 😱 of the UN.",
]
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
MODES = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]


def rounded(values: Any) -> list[float]:
    return [round(float(value), 6) for value in values]


def significant(values: Any) -> list[float]:
    return [float(f"{float(value):.7g}") for value in values]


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


def classifier(name: str, texts: list[str]) -> dict[str, Any]:
    pipeline = transformers.pipeline("text-classification", name, dtype=torch.float32, top_k=None)
    texts = [t for t in texts if len(ids_of(pipeline.tokenizer, t)) <= pipeline.tokenizer.model_max_length - 2]
    labels = [label for _, label in sorted(pipeline.model.config.id2label.items())]
    scores = [{one["label"]: one["score"] for one in result} for result in pipeline(texts)]
    return {
        "awkward": [ids_of(pipeline.tokenizer, t) for t in AWKWARD],
        "texts": texts,
        "labels": labels,
        "outputs": [significant(score[label] for label in labels) for score in scores],
    }


def tagger(name: str, texts: list[str]) -> dict[str, Any]:
    pipeline = transformers.pipeline("token-classification", name, dtype=torch.float32, aggregation_strategy="first")
    tokenizer, model = pipeline.tokenizer, pipeline.model
    texts = [t for t in texts if len(ids_of(tokenizer, t)) <= tokenizer.model_max_length - 2]
    with torch.inference_mode():
        outputs = [model(**tokenizer(t, return_tensors="pt")).logits.double().softmax(-1).flatten() for t in texts]
    result = {
        "awkward": [ids_of(tokenizer, t) for t in AWKWARD],
        "texts": texts,
        "labels": [label for _, label in sorted(model.config.id2label.items())],
        "outputs": [significant(output) for output in outputs],
    }
    # With other tokenizers the pipeline only guesses where words end.
    if isinstance(tokenizer.backend_tokenizer.model, tokenizers.models.WordPiece):
        result["entities"] = [
            [
                {"type": e["entity_group"], "start": len(t[: e["start"]].encode()), "end": len(t[: e["end"]].encode()),
                 "probability": round(float(e["score"]), 6)}
                for e in pipeline(t)
            ]
            for t in texts
        ]
    return result


def token_ends(name: str) -> list[list[int]]:
    """The byte at which each token of each awkward text ends."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    offsets = [tokenizer(t, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"] for t in AWKWARD]
    return [[len(text[:end].encode()) for _, end in spans] for text, spans in zip(AWKWARD, offsets)]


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


def write_tokenizer(folder: Path, model_type: str, **settings: Any) -> None:
    """Only XLM-RoBERTa gets a tokenizer.json. The others get the files that older repositories have."""
    files, special = [str(path) for path in STARTER], ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if model_type == "xlm-roberta":
        trained = tokenizers.SentencePieceUnigramTokenizer()
        trained.train(files, vocab_size=400, special_tokens=special, unk_token="<unk>", show_progress=False)
        pieces = [(piece, round(score, 3)) for piece, score in json.loads(trained.to_str())["model"]["vocab"]]
        tokenizer = transformers.XLMRobertaTokenizer(vocab=pieces)
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    else:
        if model_type == "roberta":
            trained = tokenizers.ByteLevelBPETokenizer()
        else:
            trained = tokenizers.BertWordPieceTokenizer(lowercase=settings.get("do_lower_case", True))
            special = [*special, "[UNK]"] if model_type == "mpnet" else ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        trained.train(files, vocab_size=400, special_tokens=special, show_progress=False)
        trained.save_model(str(folder))
    (folder / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 160, **settings}) + "\n")


def make_variant(
    folder: Path, model_type: str, head: Any, labels: list[str], problem: str | None = None, **settings: Any
) -> None:
    folder.mkdir()
    write_tokenizer(folder, model_type, **settings)
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=400, max_position_embeddings=162, hidden_size=16, num_attention_heads=2,
        num_hidden_layers=2, id2label=dict(enumerate(labels)), problem_type=problem,
        **{"hidden_dim" if model_type == "distilbert" else "intermediate_size": 20},
    )
    model = head.from_config(config)
    shake(model)
    model.half().save_pretrained(folder)


def story_digests(name: str, stories: Path) -> dict[str, str]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    digests = {}
    for path in sorted(stories.glob("*.txt")):
        ids = ids_of(tokenizer, path.read_bytes().decode())
        digests[path.stem] = hashlib.sha256(" ".join(map(str, ids)).encode()).hexdigest()[:16]
    return digests


def tiny_models(text: str, passages: list[str]) -> dict[str, Callable[[str], dict[str, Any]]]:
    def model(make: Callable[[Path], None], check: Any, inputs: Any) -> Callable[[str], dict[str, Any]]:
        def run(name: str) -> dict[str, Any]:
            torch.manual_seed(1)
            shutil.rmtree(HERE / name, ignore_errors=True)
            make(HERE / name)
            return check(str(HERE / name), inputs)

        return run

    def sequences(model_type: str, labels: list[str], problem: str | None = None) -> Callable[[str], dict[str, Any]]:
        head = transformers.AutoModelForSequenceClassification
        make = partial(make_variant, model_type=model_type, head=head, labels=labels, problem=problem)
        return model(make, classifier, passages)

    def tokens(model_type: str, **settings: Any) -> Callable[[str], dict[str, Any]]:
        head = transformers.AutoModelForTokenClassification
        return model(partial(make_variant, model_type=model_type, head=head, labels=TAGS, **settings), tagger, NAMES)

    mpnet = partial(make_variant, model_type="mpnet", head=transformers.AutoModel, labels=["a", "b"])
    return {
        "gpt2": model(make_gpt2, scorer, text),
        "bert": model(make_bert, encoder, passages),
        "mpnet": model(mpnet, encoder, passages),
        "bert-regression": sequences("bert", ["LABEL_0"], "regression"),
        "distilbert-sentiment": sequences("distilbert", ["NEGATIVE", "NEUTRAL", "POSITIVE"]),
        "roberta-emotions": sequences("roberta", ["fear", "joy", "mild surprise"], "multi_label_classification"),
        "xlm-roberta-one-output": sequences("xlm-roberta", ["LABEL_0"]),
        "mpnet-sentiment": sequences("mpnet", ["LABEL_0", "LABEL_1"]),
        "bert-entities": tokens("bert", do_lower_case=False),
        "roberta-entities": tokens("roberta", add_prefix_space=True),
    }


def main() -> None:
    text = STARTER[0].read_text(encoding="utf-8")
    words = text.split()
    passages = AWKWARD[2:8] + [" ".join(words[n : 2 * n]) for n in (1, 9, 24, 45, 190, 380)]
    score, embed = partial(scorer, text=text), partial(encoder, texts=passages)

    def with_stories(check: Callable[[str], dict[str, Any]]) -> Callable[[str], dict[str, Any]]:
        return lambda name: check(name) | {"stories": story_digests(name, Path(os.environ["STORIES"]))}

    checks = {
        "tiny": tiny_models(text, [*passages, "a <pad> door"]),
        "real": {
            "openai-community/gpt2": with_stories(score),
            "distilbert/distilgpt2": score,
            "sentence-transformers/all-MiniLM-L6-v2": with_stories(embed),
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": with_stories(embed),
            "intfloat/e5-small-v2": embed,
            "sentence-transformers/all-mpnet-base-v2": partial(encoder, texts=[*passages[::2], "a <UNK> <pad> door"]),
            "distilbert/distilbert-base-uncased-finetuned-sst-2-english": partial(classifier, texts=passages),
            "dslim/bert-base-NER": partial(tagger, texts=[*NAMES, passages[-2]]),
        },
        "large": {
            "FacebookAI/roberta-base": partial(encoder, texts=passages[::2]),
            "FacebookAI/xlm-roberta-base": lambda name: encoder(name, passages[::2]) | {"ends": token_ends(name)},
        },
    }[sys.argv[1]]
    path = HERE / f"{sys.argv[1]}.json"
    models = json.loads(path.read_text(encoding="utf-8"))["models"] if path.exists() else {}
    for name in sys.argv[2:] or checks:
        models[name] = {"transformers": transformers.__version__} | checks[name](name)
    path.write_text(json.dumps({"awkward": AWKWARD, "models": models}, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
