"""Writes oracle.json: what NumPy, SciPy and statsmodels give. Run it in this folder."""

import json
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage, stats
from statsmodels.stats.multitest import multipletests

NAN = math.nan
rng = np.random.default_rng(1)
cases: list[dict[str, Any]] = []


def listed(values: Any) -> list[float | None]:
    return [None if math.isnan(v) else float(v) for v in np.atleast_1d(values)]


def case(name: str, want: Any, *args: Any) -> None:
    cases.append({"name": name, "args": [listed(a) for a in args], "want": listed(want)})


def samples() -> None:
    ties = rng.integers(1, 5, 14).astype(float)
    holes = np.where(np.arange(14) % 4 == 1, NAN, ties)
    for x in (rng.normal(size=14).round(3), ties, holes, np.full(14, 3.0)):
        y = rng.integers(1, 8, 14).astype(float)
        y[2] = NAN
        both = ~np.isnan(x + y)
        case("mean", np.nanmean(x), x)
        case("sd", np.nanstd(x, ddof=1), x)
        case("quantile", np.nanquantile(x, 0.95), x, 0.95)
        case("interval", np.nanquantile(x, [0.025, 0.975]), x)
        case("ranks", stats.rankdata(x, nan_policy="omit"), x)
        case("pearson", np.round(stats.pearsonr(x[both], y[both]).statistic, 15), x, y)
        case("spearman", stats.spearmanr(x[both], y[both]).statistic, x, y)
        case("slope", stats.linregress(y[both], x[both]).slope, y, x)
        groups = x[:3], x[3:9], x[9:]
        if np.nanstd(x) > 0:
            case("zscores", stats.zscore(x, nan_policy="omit"), x)
            case("kruskal", tuple(stats.kruskal(*groups, nan_policy="omit")), *groups)
        filled = np.interp(np.arange(14), np.flatnonzero(both), x[both])
        case("fill", filled, np.where(both, x, NAN))
        for sigma in (0.6, 1, 5):
            case("smooth", ndimage.gaussian_filter1d(filled, sigma, mode="nearest"), filled, sigma)
    for p in ([0.01, 0.04, 0.03, 0.005], [0.5, 0.02, 0.02, 0.9, 0.001]):
        case("holm", multipletests(p, method="holm")[1], p)


def tails() -> None:
    for z in (-3, 0, 0.3, 1.96, 9):
        case("normal", stats.norm.sf(z), z)
        for df in (1, 4.5, 90):
            case("student", stats.t.sf(z, df), z, df)
    for x in (0, 0.2, 3, 21.5, 140):
        for df in (1, 6, 91):
            case("chi2", stats.chi2.sf(x, df), x, df)
            case("f", stats.f.sf(x, df, 17), x, df, 17)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    samples()
    tails()
    Path("oracle.json").write_text("[\n" + ",\n".join(json.dumps(c) for c in cases) + "\n]\n")
