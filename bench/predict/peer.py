"""Repeats in scikit-learn and shap what flow's predict did, checks flow's numbers, and prints the cost as JSON.

    peer.py embed              writes embeddings.jsonl beside segments.jsonl
    peer.py predict THREADS    in the folder below them that holds flow's tables

Only the computation is timed. Each text is counted once, and all penalties share one encoding of a fold,
which is several times faster than GridSearchCV on a Pipeline.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import shap
import sklearn
import threadpoolctl
from numpy.typing import NDArray
from scipy.stats import rankdata, spearmanr
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import (
    CountVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.inspection import permutation_importance
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection

Array: TypeAlias = NDArray[Any]
Encoder: TypeAlias = Callable[[Array, Array], tuple[Any, Any]]
PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10000, 100000])


def read(path: str) -> pd.DataFrame:
    return pd.read_json(path, lines=True, precise_float=True)


def embed() -> None:
    """Random projections have the size of MiniLM's vectors, and take a second to make."""
    segments = read("segments.jsonl")
    words = TfidfVectorizer(min_df=3).fit_transform(segments["text"])
    segments["embedding"] = GaussianRandomProjection(384, random_state=1).fit_transform(words).tolist()
    segments[["id", "segment", "embedding"]].to_json("embeddings.jsonl", orient="records", lines=True, double_precision=6)


def scaled(x: Array) -> Encoder:
    def encode(train: Array, test: Array) -> tuple[Any, Any]:
        scaler = StandardScaler()
        return scaler.fit_transform(x[train]), scaler.transform(x[test])

    return encode


def tfidf(texts: pd.Series) -> Encoder:
    counts = CountVectorizer().fit_transform(texts)

    def encode(train: Array, test: Array) -> tuple[Any, Any]:
        common, weigher = counts[:, counts[train].getnnz(axis=0) >= 3], TfidfTransformer(sublinear_tf=True)
        return weigher.fit_transform(common[train]), weigher.transform(common[test])

    return encode


class Study:
    """Uses flow's outer folds. Its inner folds, resamples and shuffles are its own."""

    def __init__(self, flows: pd.DataFrame) -> None:
        self.y, self.story = flows["actual"].to_numpy(), pd.factorize(flows["id"])[0]
        self.stories = [np.flatnonzero(self.story == i) for i in range(self.story.max() + 1)]
        self.folds = [(np.flatnonzero(flows["fold"] != f), np.flatnonzero(flows["fold"] == f)) for f in range(1, 6)]

    def ridge(self, encode: Encoder) -> Array:
        predicted = np.zeros(len(self.y))
        for train, test in self.folds:
            loss = np.zeros(len(PENALTIES))
            for a, b in GroupKFold(3).split(train, groups=self.story[train]):
                fit, held = encode(train[a], train[b])
                path = Ridge(alpha=PENALTIES).fit(fit, np.tile(self.y[train[a], None], len(PENALTIES)))
                loss += ((path.predict(held) - self.y[train[b], None]) ** 2).sum(axis=0)
            fit, held = encode(train, test)
            predicted[test] = Ridge(alpha=PENALTIES[loss.argmin()]).fit(fit, self.y[train]).predict(held)
        return predicted

    def boosting(self, x: Array, explain: bool) -> tuple[Array, Array]:
        predicted, values = np.zeros(len(self.y)), np.zeros(x.shape)
        for train, test in self.folds:
            model = HistGradientBoostingRegressor(early_stopping=False).fit(x[train], self.y[train])
            predicted[test] = model.predict(x[test])
            if explain:
                values[test] = shap.TreeExplainer(model).shap_values(x[test], check_additivity=False)
                permutation_importance(model, x[test], self.y[test], n_repeats=5, random_state=1)
        return predicted, np.abs(values).mean(axis=0)

    def mean(self) -> Array:
        predicted = np.zeros(len(self.y))
        for train, test in self.folds:
            predicted[test] = self.y[train].mean()
        return predicted

    def judge(self, predicted: Array) -> list[float]:
        random = np.random.default_rng(1)
        for _ in range(1000):
            rows = np.concatenate([self.stories[i] for i in random.integers(len(self.stories), size=len(self.stories))])
            np.corrcoef(rankdata(self.y[rows]), rankdata(predicted[rows]))
        within = np.nanmean([spearmanr(self.y[rows], predicted[rows])[0] for rows in self.stories])
        return [r2_score(self.y, predicted), spearmanr(self.y, predicted)[0], float(within)]


def predict() -> dict[str, Any]:
    flows, scores = pd.read_csv("predictions.csv"), pd.read_csv("scores.csv").query("status == 'ok'")
    importance = pd.read_csv("importance.csv").sort_values("feature")

    def beside(name: str) -> pd.DataFrame:
        return flows[["id", "segment"]].merge(read(f"../{name}.jsonl"), how="left")

    x, texts, family = beside("features")[importance["feature"]].to_numpy(float), beside("segments")["text"], importance["family"].to_numpy()
    vectors = np.array(beside("embeddings")["embedding"].tolist()) if "predicted_embedding_ridge" in flows else None

    wall, cpu = time.perf_counter(), time.process_time()
    study = Study(flows)
    knots = SplineTransformer(degree=1, knots=np.linspace(0, 1, 11)[:, None]).fit_transform(flows[["position"]])
    boosted, sizes = study.boosting(x, explain=True)
    predictions = [study.mean(), study.ridge(scaled(knots)), study.ridge(tfidf(texts)), study.ridge(scaled(x)), boosted]
    if vectors is not None:
        predictions += [study.ridge(scaled(vectors)), study.boosting(np.c_[x, vectors], explain=False)[0]]
    predictions += [study.ridge(scaled(x[:, (family == name) == only])) for only in (True, False) for name in sorted(set(family))]
    judged = np.array([study.judge(predicted) for predicted in predictions])
    cost = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}

    theirs = pd.concat([scores, pd.read_csv("ablation.csv").query("use != 'all'")])[["r2", "rho", "rho_within"]].to_numpy()
    error = max(np.nanmax(np.abs(judged - theirs)), np.abs(sizes - importance["shap"]).max())
    return cost | {"name": f"scikit-learn {sklearn.__version__} and shap {shap.__version__}", "error": float(error)}


def main() -> None:
    if sys.argv[1] == "embed":
        embed()
        return
    with threadpoolctl.threadpool_limits(int(sys.argv[2])):
        print(json.dumps(predict()))


if __name__ == "__main__":
    main()
