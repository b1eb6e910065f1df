"""How fast the chains fit and predict: against scikit-learn's forest, and as the data grows."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np
from joblib import Parallel, cpu_count, delayed
from sklearn.ensemble import RandomForestClassifier

from benchmarks.tables import load_table, print_table
from birdmiml.miml import MIMLECC
from birdmiml.miml.bags import Bags

SAMPLED_UPDATES = 5


def measure_wall_s(function: Callable[[], object]) -> float:
    start = perf_counter()
    function()
    return perf_counter() - start


def compare_with_scikit_learn() -> Iterator[list[object]]:
    """One Birdsong fold at the paper's settings, on every core."""
    training, _ = load_table("Birdsong").split_fold(0)
    data, cores, paper = (training.bags, training.label_sets), cpu_count(), MIMLECC(random_state=0)
    MIMLECC(1, 2, 1).fit(*data)  # Compiles.
    compiled_s = measure_wall_s(partial(paper.fit, *data))

    # scikit-learn's forests hold the interpreter lock, so they get a process for each core.
    def measure_loop_s(pool: Parallel, n_updates: int) -> float:
        chain = MIMLECC(1, n_updates, estimator=RandomForestClassifier(paper.n_trees))
        return max(pool(delayed(measure_wall_s)(partial(chain.fit, *data)) for _ in range(cores)))

    with Parallel(cores) as pool:
        measure_loop_s(pool, 1)  # Starts the processes.
        first_s = measure_loop_s(pool, 1)
        later_s = (measure_loop_s(pool, 1 + SAMPLED_UPDATES) - first_s) / SAMPLED_UPDATES
    reference_s = (first_s + later_s * (paper.n_updates - 1)) * paper.n_chains / cores
    timed = f"{cores * (1 + SAMPLED_UPDATES)} of {paper.n_chains * paper.n_updates} updates"
    yield [f"scikit-learn's, {timed} timed and scaled", f"{reference_s:.1f}", 1]
    yield ["Compiled, all timed", f"{compiled_s:.1f}", f"{reference_s / compiled_s:.0f}"]


def generate_bags(n_bags: int, n_classes: int, bag_size: int) -> tuple[list[np.ndarray], list[set]]:
    """Overlapping clouds of 400 features, with two classes in a bag."""
    rng = np.random.default_rng(0)
    centres = 0.5 * rng.standard_normal((n_classes, 400), np.float32)
    labels = [rng.choice(rng.integers(n_classes, size=2), bag_size) for _ in range(n_bags)]
    bags = [centres[bag] + rng.standard_normal((bag_size, 400), np.float32) for bag in labels]
    return bags, [set(bag) for bag in labels]


def measure_scaling() -> Iterator[list[object]]:
    for n_bags, n_classes in (500, 50), (500, 200), (5000, 50), (5000, 200):
        fit_s = measure_wall_s(
            partial(MIMLECC(1, 3, 25).fit, *generate_bags(n_bags, n_classes, 10))
        )
        yield [n_bags, n_classes, f"{fit_s:.2f}", f"{1e6 * fit_s / n_bags / n_classes:.1f}"]


def measure_prediction() -> Iterator[list[object]]:
    bags, label_sets = generate_bags(400, 51, 50)
    predict = (
        MIMLECC(4, 4, 25, random_state=0).fit(bags, label_sets).predictor_.predict_probabilities
    )
    batch, single_bags = Bags.from_arrays(bags), [Bags.from_arrays([bag]) for bag in bags]
    yield ["All in one call", measure_wall_s(lambda: predict(batch))]
    yield ["A bag of 50 at a time", measure_wall_s(lambda: [predict(bag) for bag in single_bags])]


if __name__ == "__main__":
    print_table(
        ["Birdsong fold, L=20 K=20 T=100: forest", "s", "Speed-up"], compare_with_scikit_learn()
    )
    print()
    print_table(
        ["Bags, L=1 K=3 T=25", "Classes", "s", "Microseconds per bag and class"], measure_scaling()
    )
    print()
    print_table(["Predict 20,000 instances, 51 classes, L=4 T=25", "s"], measure_prediction())
