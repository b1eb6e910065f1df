"""Table IV of the MIML-ECC paper on our folds. All of it takes about 15 core-minutes."""

import argparse
from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.tables import FOLDS, TABLES, BagTable, cross_validate, load_table, print_table
from birdmiml.miml import MIMLECC

MODELS = {
    "MIML-ECC": MIMLECC(),
    "SIM-RF": MIMLECC(n_chains=1, chained=False),
    "Single chain": MIMLECC(n_chains=1, n_trees=2000),
    "L=4 K=3 T=25, our forest": MIMLECC(4, 3, 25),
    "L=4 K=3 T=25, scikit-learn's": MIMLECC(4, 3, estimator=RandomForestClassifier(25), n_jobs=1),
}
TRUE_LABELS = "Forest given true labels"
PUBLISHED = {
    ("MIML-ECC", "inductive"): (0.666, 0.611, 0.646, 0.618),
    ("MIML-ECC", "transductive"): (0.779, 0.805, 0.831, 0.803),
    ("SIM-RF", "inductive"): (0.645, 0.575, 0.589, 0.522),
    ("SIM-RF", "transductive"): (0.791, 0.799, 0.787, 0.763),
    ("Single chain", "inductive"): (0.644, 0.580, 0.598, 0.530),
    (TRUE_LABELS, "inductive"): (0.805, 0.729, 0.807, 0.809),
}


def score_true_labels(table: BagTable) -> float:
    """The upper bound: each instance is a bag of its own, so its label set is its label."""
    metrics = []
    for fold in FOLDS:
        training, test = table.split_fold(fold)
        forest = MIMLECC(n_chains=1, n_updates=1, n_trees=1000, chained=False, random_state=fold)
        labels = [{label} for label in np.concatenate(training.labels)]
        forest.fit(np.concatenate(training.bags)[:, None], labels)
        metrics.append(test.compute_accuracy(forest.predict(test.bags)))
    return float(np.mean(metrics))


def format_row(method: str, mode: str, names: list[str], metrics: list[float]) -> list[str]:
    cells = [f"{metric:.3f}" for metric in metrics]
    if published := PUBLISHED.get((method, mode)):
        for column, name in enumerate(names):
            cells[column] += f" ({published[TABLES.index(name)]:.3f})"
    return [method, mode, *cells]


def iter_rows(methods: list[str], names: list[str]) -> Iterator[list[str]]:
    tables = [load_table(name) for name in names]
    for method in methods:
        if method == TRUE_LABELS:
            yield format_row(
                method, "inductive", names, [score_true_labels(table) for table in tables]
            )
            continue
        results = [cross_validate(MODELS[method], table) for table in tables]
        yield format_row(method, "inductive", names, [result.inductive for result in results])
        yield format_row(method, "transductive", names, [result.transductive for result in results])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    methods = [*MODELS, TRUE_LABELS]
    parser.add_argument("--only", nargs="+", choices=methods, default=methods, metavar="METHOD")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    options = parser.parse_args()
    print_table(
        ["Method (published)", "Mode", *options.tables], iter_rows(options.only, options.tables)
    )
