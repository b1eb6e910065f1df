"""`RefinedECC()` with its default settings on the feature tables, in ten folds by bag."""

from benchmarks.tables import TABLES, UNFILTERED, cross_validate, load_table, print_table
from birdmiml.miml import RefinedECC

if __name__ == "__main__":
    print_table(
        ["Table", "Inductive", "Transductive"],
        ([name, *cross_validate(RefinedECC(), load_table(name))] for name in (*TABLES, UNFILTERED)),
    )
