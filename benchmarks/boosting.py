"""Accuracy against base classifiers evaluated, for every architecture.

    python -m benchmarks.boosting [PLOT.png]

These are ordinary classifiers, so all but multi-instance boosting learn from the training part's
instance labels. Letters has its usual split; Birdsong has three folds by bag.
"""

import sys
import time
import timeit
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from benchmarks.tables import get_data_directory, load_table, print_table
from birdmiml import boosting
from birdmiml.boosting.base import GraphClassifier
from birdmiml.boosting.policy import build_sparse_graph

POOL_SIZE, BUDGETS = 1000, (15, 30, 60, 120, 200, 300)
FULL_POOL = f"Full pool of {POOL_SIZE}"
Metrics = dict[str, np.ndarray]


class Split(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    bag_sizes: np.ndarray

    def build_bags(self, label: int) -> tuple[list[np.ndarray], list[bool]]:
        ends = np.cumsum(self.bag_sizes)[:-1]
        return np.split(self.features, ends), [label in bag for bag in np.split(self.labels, ends)]


def load_letters() -> Iterator[tuple[Split, Split]]:
    """For multi-instance boosting, each four rows in turn make a bag."""
    rows = pd.read_csv(get_data_directory() / "miml" / "letters.csv")
    features = np.ascontiguousarray(rows.iloc[:, 1:], np.float32)
    labels = np.unique(rows.iloc[:, 0], return_inverse=True)[1]
    training, test = (
        Split(features[span], labels[span], np.full(len(labels[span]) // 4, 4))
        for span in (slice(16_000), slice(16_000, None))
    )
    yield training, test


def load_birdsong() -> Iterator[tuple[Split, Split]]:
    table = load_table("Birdsong")
    features, sizes = np.concatenate(table.bags), np.array([len(bag) for bag in table.bags])
    labels = np.unique(np.concatenate(table.labels), return_inverse=True)[1]
    for fold in range(3):
        test_mask = np.mod(table.folds, 3) == fold
        training, test = (
            Split(features[bags.repeat(sizes)], labels[bags.repeat(sizes)], sizes[bags])
            for bags in (~test_mask, test_mask)
        )
        yield training, test


def measure_model(model: BaseEstimator, training: tuple, test: tuple) -> tuple[float, float]:
    """Test accuracy, and mean base classifiers per input: stumps, or whole trees."""
    accuracy = model.fit(*training).score(*test)
    if isinstance(model, GraphClassifier):
        return accuracy, model.walk(test[0]).evaluations.mean()
    if isinstance(model, HistGradientBoostingClassifier):
        return accuracy, model.n_iter_ * model.n_trees_per_iteration_
    return accuracy, len(getattr(model, "estimators_", ()))


def measure_architectures(
    training: Split, test: Split
) -> Iterator[tuple[str, tuple[float, float]]]:
    groups = [group.tolist() for group in np.array_split(range(training.features.shape[1]), 4)]
    trees = HistGradientBoostingClassifier(max_iter=30, early_stopping=False, l2_regularization=1)
    for name, model in {
        "AdaBoost.MH, 300 rounds": boosting.AdaBoostMH(),
        "FloatBoost, 300 rounds": boosting.AdaBoostMH(prune=True),
        "Sparse, 100 of 300": boosting.SparseBoost(),
        "Alternation": boosting.AlternatingControl(),
        "Alternating tree": boosting.AlternatingTree(),
        "Attentional, 4 groups": boosting.AttentionalBoost(groups=groups),
        "Decision DAG": boosting.DecisionDAG(),
        "Decision list": boosting.DecisionList(),
        "Peer-to-peer, 4 stations": boosting.PeerBoost(),
        "scikit-learn AdaBoost": AdaBoostClassifier(n_estimators=300, random_state=0),
        "scikit-learn histogram boosting": trees,
    }.items():
        yield name, measure_model(model, training[:2], test[:2])
    for label in np.unique(training.labels):
        one_vs_rest = [(split.features, split.labels == label) for split in (training, test)]
        for name, model in {
            "always no": DummyClassifier(),
            "AdaBoost.MH": boosting.AdaBoostMH(160),
            "cascade": boosting.Cascade(),
            "probabilistic tree": boosting.ProbabilisticTree(),
            "martingale": boosting.MartingaleBoost(),
        }.items():
            yield f"One class: {name}", measure_model(model, *one_vs_rest)
        for name, model in {
            "always no": DummyClassifier(),
            "multi-instance": boosting.MultiInstanceBoost(),
        }.items():
            yield (
                f"Bags: {name}",
                measure_model(model, training.build_bags(label), test.build_bags(label)),
            )


def measure_budgets(training: Split, test: Split) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Accuracy, evaluations, the accuracy of the pool cut to as many, and the time saved."""
    full = boosting.AdaBoostMH(POOL_SIZE).fit(*training[:2]).graph_
    pool, batch = full.nodes[0].stumps, np.resize(test.features, (20_000, test.features.shape[1]))

    def compute_accuracy(scores: np.ndarray) -> float:
        return np.mean(scores.argmax(axis=1) == test.labels)

    def measure_cpu_s(graph: boosting.Graph) -> float:
        return min(timeit.repeat(lambda: graph.walk(batch), timer=time.process_time, number=1))

    graphs = {
        str(budget): build_sparse_graph(pool, training.features, budget) for budget in BUDGETS
    }
    for name, graph in (graphs | {FULL_POOL: full}).items():
        walk = graph.walk(test.features)
        evaluations = walk.evaluations.mean()
        truncated_accuracy = compute_accuracy(
            pool[: int(np.ceil(evaluations))].scores(test.features)
        )
        saved = 0 if graph is full else 1 - measure_cpu_s(graph) / measure_cpu_s(full)
        yield name, (compute_accuracy(walk.scores), evaluations, truncated_accuracy, saved)


def compute_means(rows: Iterator[tuple[str, tuple[float, ...]]]) -> Metrics:
    by_name = defaultdict(list)
    for name, metrics in rows:
        by_name[name].append(metrics)
    return {name: np.mean(metrics, axis=0) for name, metrics in by_name.items()}


def plot_tradeoff(models: dict[str, Metrics], sparse: dict[str, Metrics], path: str) -> None:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, data in zip(figure.subplots(1, len(models)), models, strict=True):
        accuracy, evaluations, truncated_accuracy, _ = np.transpose(list(sparse[data].values()))
        axes.plot(evaluations, accuracy, ".-", color="#0072b2", label="Sparse controller")
        axes.plot(
            evaluations, truncated_accuracy, ".--", color="grey", label="The same pool cut short"
        )
        multi_class = (name for name in models[data] if ":" not in name and "Sparse" not in name)
        for name, marker in zip(multi_class, "osD^vP<>X*", strict=True):
            axes.plot(*models[data][name][::-1], marker, label=name, alpha=0.85)
        axes.set(title=data, xscale="log", xlabel="Base classifiers per input", ylabel="Accuracy")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    splits = {"Letters": list(load_letters()), "Birdsong": list(load_birdsong())}
    models, sparse = (
        {
            data: compute_means(row for pair in pairs for row in run(*pair))
            for data, pairs in splits.items()
        }
        for run in (measure_architectures, measure_budgets)
    )
    rows = [[name] for name in models["Letters"]]
    for row in rows:
        for accuracy, evaluations in (models[data][row[0]] for data in splits):
            row += [accuracy, round(evaluations)]
    print_table(["Architecture", "Letters", "Evaluations", "Birdsong", "Evaluations"], rows)
    print()
    print_table(
        ["Data", "Budget", "Evaluations", "Accuracy", "Pool cut short", "Time saved"],
        (
            [data, name, round(evaluations), accuracy, truncated_accuracy, f"{saved:.0%}"]
            for data, metrics in sparse.items()
            for name, (accuracy, evaluations, truncated_accuracy, saved) in metrics.items()
        ),
    )
    if sys.argv[1:]:
        plot_tradeoff(models, sparse, sys.argv[1])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
