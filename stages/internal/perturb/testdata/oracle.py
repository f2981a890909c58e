"""Writes oracle.json: made-up ratings of versions, and their tests by NumPy and SciPy. Run it in this folder."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

SEGMENTS = 7
VERSIONS = ["shuffle_words", "shuffle_segments", "shuffle_segments-2", "rename"]
# Three chapters of one book count as one text. Text c has no names.
IDS = ["a", "b", "book/1", "book/2", "book/3", "c", "d"]
rng = np.random.default_rng(1)
texts: list[dict[str, Any]] = []
found: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))


def middles(words: np.ndarray) -> np.ndarray:
    return ((words.cumsum() - words / 2) / words.sum()).round(4)


def version(name: str, order: np.ndarray, position: np.ndarray, ratings: np.ndarray) -> dict[str, Any]:
    listed = [None if np.isnan(rating) else rating for rating in ratings]
    return {"name": name, "segments": {"original": (order + 1).tolist(), "position": position.tolist()},
            "ratings": {"suspense": listed}}


for text in IDS:
    words, before = rng.integers(50, 150, SEGMENTS), rng.normal(4, 1, SEGMENTS).round(2)
    versions = [version("original", np.arange(SEGMENTS), middles(words), before)]
    for name in VERSIONS:
        method = name.split("-")[0]
        if (text, name) == ("c", "rename"):
            versions.append({"name": name})
            continue
        order = rng.permutation(SEGMENTS) if method == "shuffle_segments" else np.arange(SEGMENTS)
        position = middles(words[order])
        gain = position - middles(words)[order] + rng.normal(-0.1, 0.2 if name == "rename" else 0.6, SEGMENTS)
        after = (before[order] + gain).round(2)
        if text == "b":
            after[2] = np.nan
        versions.append(version(name, order, position, after))
        rated = ~np.isnan(after)
        x, y = before[order][rated], after[rated]
        found[method, "agreement"][text].append(stats.pearsonr(x, y).statistic)
        found[method, "shift"][text].append(np.mean(y - x))
        if method == "shuffle_segments":
            moved = (position - middles(words)[order])[rated]
            found[method, "position"][text].append(stats.linregress(moved, y - x).slope)
    texts.append({"id": text, "versions": versions})


def by_book(values: dict[str, list[float]], ids: list[str]) -> list[float]:
    books = sorted({text.split("/")[0] for text in ids})
    return [np.mean([np.mean(values[text]) for text in ids if text.split("/")[0] == book]) for book in books]


want: dict[str, list[Any]] = defaultdict(list)
for method, statistics in (("shuffle_words", "agreement loss shift"),
                           ("shuffle_segments", "agreement loss shift position"), ("rename", "agreement shift")):
    for statistic in statistics.split():
        if statistic == "loss":
            control = found["rename", "agreement"]
            a, b = by_book(control, list(control)), by_book(found[method, "agreement"], list(control))
            test, mean = stats.ttest_rel(a, b), np.mean(a) - np.mean(b)
        else:
            a = by_book(found[method, statistic], list(found[method, statistic]))
            test, mean = stats.ttest_1samp(a, 0), np.mean(a)
        low, high = test.confidence_interval()
        tested = statistic != "agreement"
        row = {"perturbation": method, "statistic": statistic, "texts": len(IDS), "unchanged": int(method == "rename"),
               "n": len(a), "mean": mean, "low": low, "high": high if tested else min(high, 1),
               "p": test.pvalue if tested else None}
        for column, cell in row.items():
            want[column].append(cell)

Path("oracle.json").write_text(json.dumps([{"texts": texts, "want": want}], separators=(",", ":")) + "\n")
