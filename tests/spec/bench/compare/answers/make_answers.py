"""Writes answers.json, which stats_spec.lua checks against: python3 make_answers.py >answers.json

It needs NumPy and SciPy (Debian's python3-scipy). The tests themselves do not.
"""

import json

import numpy as np
from scipy import stats

MODES = ("keep", "trim", "trim-severe")
random = np.random.default_rng(1)


def skewed(n, centre=100):
    return np.round(centre * random.lognormal(0, 0.1, n), 6)


def tied(n, centre=10):
    return random.poisson(centre, n).astype(float)


def describe(values, mode):
    q1, q3 = np.percentile(values, [25, 75])
    low = [q1 - k * (q3 - q1) for k in (1.5, 3)]
    high = [q3 + k * (q3 - q1) for k in (1.5, 3)]
    kept = values
    if mode != "keep" and len(values) >= 4:
        fence = int(mode == "trim-severe")
        kept = values[(values >= low[fence]) & (values <= high[fence])]
    deviation = np.std(kept, ddof=1) if len(kept) > 1 else 0
    return {
        "n": len(kept),
        "trimmed": len(values) - len(kept),
        "mean": np.mean(kept),
        "median": np.median(kept),
        "min": np.min(kept),
        "max": np.max(kept),
        "stddev": deviation,
        "mad": stats.median_abs_deviation(kept),
        "iqr": stats.iqr(kept),
        "cv": deviation / np.mean(kept),
        **{f"p{p}": np.percentile(kept, p) for p in (1, 5, 25, 75, 95, 99)},
        "outliers": {
            "low_severe": int(np.sum(values < low[1])),
            "low_mild": int(np.sum((values < low[0]) & (values >= low[1]))),
            "high_mild": int(np.sum((values > high[0]) & (values <= high[1]))),
            "high_severe": int(np.sum(values > high[1])),
        },
    }


def u_test(a, b, exact):
    if not exact or len({*a, *b}) == len(a) + len(b):
        p = stats.mannwhitneyu(a, b, method="exact" if exact else "asymptotic").pvalue
    else:  # SciPy's exact method ignores ties, so every split is tried instead.
        u = lambda x, y: stats.mannwhitneyu(x, y, method="asymptotic").statistic
        p = stats.permutation_test((a, b), u, vectorized=False, n_resamples=np.inf).pvalue
    return {"a": list(a), "b": list(b), "exact": exact, "p": p}


samples = [
    np.array([7.0]),
    np.array([1.0, 2.0, 900.0]),
    np.array([-4.0, 2, 2, 3, 4, 6, 6, 12, 18]),  # on the fences
    tied(31),
    np.concatenate([skewed(46), [5, 62, 140, 900]]),
]
shifts = [random.normal(0.5, 1, n).round(6) for n in (9, 24)]

answers = {
    "summaries": [
        {"values": list(values), **{m: describe(values, m) for m in MODES}}
        for values in samples
    ],
    "u_tests": [
        u_test(skewed(50), skewed(50, 104), False),
        u_test(skewed(30), skewed(45, 160), False),
        u_test(tied(40), tied(25, 12), False),
        u_test(skewed(5), skewed(8, 115), True),
        u_test(skewed(50), skewed(50, 108), True),
        u_test(tied(6, 3), tied(8, 5), True),
        u_test(tied(9, 1), tied(4, 2), True),
    ],
    "signed_ranks": [
        {"values": list(values), "p": stats.wilcoxon(values, method="exact").pvalue}
        for values in shifts
    ],
}
print(json.dumps(answers, separators=(",", ":")).replace("},{", "},\n{"))
