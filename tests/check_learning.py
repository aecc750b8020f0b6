"""Fail unless a run of the cohort has really learned. CI calls this on the report of `make study`."""

import sys
from pathlib import Path

import pandas as pd

results = pd.read_csv(Path(sys.argv[1]) / "results.csv")
results = results.set_index(["protocol", "model", "metric"]).sort_index()
row = results.loc["validation", "LCRIM", "rank-10"].squeeze()
print(
    f"LCRIM's rank-10 among {row['gallery']:.0f} validation people is {row['value'] / row['chance']:.1f} times chance."
)
if not (row["gallery"] >= 50 and row["value"] >= 3 * row["chance"]):
    sys.exit("It should be at least 3 times chance, among 50 or more.")

row = results.loc["unseen-same-clothes-pairs", "siamese", "AUC"].squeeze()
print(f"The Siamese network's AUC on unseen people in unchanged clothes is {row['value']:.3f}.")
if not row["value"] > 0.8:
    sys.exit("It should be above 0.8.")
