"""The feature tables under BIRDMIML_DATA, and ten-fold cross-validation on them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from birdmiml.miml.base import InstanceAnnotator

TABLES = "Birdsong", "MSRCv2", "Frost", "Carroll"
UNFILTERED = "Birdsong unfiltered"
FOLDS = range(10)


def get_data_directory() -> Path:
    if "BIRDMIML_DATA" not in os.environ:
        raise SystemExit("Set BIRDMIML_DATA to the directory of real recordings and tables.")
    return Path(os.environ["BIRDMIML_DATA"])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is ready."""
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join(cells), "|", flush=True)


@dataclass(frozen=True)
class BagTable:
    """One entry for each bag. `labels` are for scoring only, and "" where there is none."""

    bags: list[np.ndarray]
    label_sets: list[set[str]]
    labels: list[np.ndarray]
    folds: list[int]

    def split_fold(self, fold: int) -> tuple[Self, Self]:
        """The training part and the test part."""
        test_mask = np.equal(self.folds, fold)
        training, test = (
            type(self)(*(list(compress(column, selected)) for column in vars(self).values()))
            for selected in (~test_mask, test_mask)
        )
        return training, test

    def compute_accuracy(self, predicted: Sequence[np.ndarray]) -> float:
        labels = np.concatenate(self.labels)
        return float(np.mean((np.concatenate(predicted) == labels)[labels != ""]))


def load_table(name: str) -> BagTable:
    """One of TABLES, or UNFILTERED: all of Birdsong's rows with the lists as people wrote them."""
    directory = get_data_directory() / "miml"
    rows = pd.read_csv(directory / f"{name.split()[0].lower()}.csv", dtype={"label": str})
    rows = rows.fillna({"label": ""}) if name == UNFILTERED else rows.dropna(subset="label")
    bags = dict(list(rows.groupby("bag")))
    label_sets = [set(bag["label"]) for bag in bags.values()]
    if name == UNFILTERED:
        lists = (
            pd.read_csv(directory / "birdsong_lists.csv", index_col="bag").iloc[:, -1].fillna("")
        )
        label_sets = [set(lists[bag].split(";")) - {""} for bag in bags]
    return BagTable(
        [bag.filter(regex=r"^f\d").to_numpy(np.float32) for bag in bags.values()],
        label_sets,
        [bag["label"].to_numpy(str) for bag in bags.values()],
        [int(bag["fold"].iloc[0]) for bag in bags.values()],
    )


class Accuracy(NamedTuple):
    """Means over folds: on the test parts, and on the training parts with their label sets."""

    inductive: float
    transductive: float


def cross_validate(
    model: InstanceAnnotator, table: BagTable, folds: Iterable[int] = FOLDS
) -> Accuracy:
    """Instance accuracy. Each fold's number is its seed."""
    metrics = []
    for fold in folds:
        training, test = table.split_fold(fold)
        fitted = clone(model).set_params(random_state=fold).fit(training.bags, training.label_sets)
        inductive = test.compute_accuracy(fitted.predict(test.bags))
        transductive = training.compute_accuracy(fitted.predict(training.bags, training.label_sets))
        metrics.append((inductive, transductive))
    return Accuracy(*np.mean(metrics, axis=0).tolist())
