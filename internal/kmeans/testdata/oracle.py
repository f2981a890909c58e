"""Writes oracle.json: what scikit-learn gives. Run it in this folder."""

import json
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_samples

rng = np.random.default_rng(1)
noise = rng.normal(size=(24, 4)).round(2)
tied = rng.integers(0, 3, size=(16, 2)).astype(float)
outlier = np.vstack([noise[:8], np.full((1, 4), 30.0)])
cases = []
for points in (noise, tied, outlier):
    for k in (2, 3, 5):
        fit = KMeans(k, n_init=500, random_state=1).fit(points)
        case = {"points": points.tolist(), "k": k, "inertia": fit.inertia_, "clusters": fit.labels_.tolist()}
        cases.append(case | {"silhouettes": silhouette_samples(points, fit.labels_).round(9).tolist()})
Path("oracle.json").write_text("[\n" + ",\n".join(json.dumps(c) for c in cases) + "\n]\n")
