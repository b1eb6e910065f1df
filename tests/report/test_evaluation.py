from birdmiml.evaluation.ratings import ConfusionCounts, SpeciesEvaluation
from birdmiml.report.evaluation import (
    format_evaluation_table,
    write_evaluation_csv,
    write_evaluation_plot,
)
from tests.support.fixtures import read_csv_rows

NO_CASES = ConfusionCounts(0, 0, 0, 0, 0)


def test_evaluation_files_escape_names_and_allow_undefined_metrics(tmp_path):
    evaluations = [SpeciesEvaluation(name, NO_CASES, None, 1) for name in ("=1+1", r"$\nothing{$")]
    write_evaluation_csv(tmp_path / "table.csv", evaluations)
    write_evaluation_plot(tmp_path / "plot.png", evaluations, "")
    first_row = read_csv_rows(tmp_path / "table.csv")[0]
    assert (first_row["species"], first_row["precision"]) == ("'=1+1", "")


def test_format_evaluation_table_aligns_metrics_and_ignores_markup():
    evaluation = SpeciesEvaluation("[bold]Wren", ConfusionCounts(8, 8, 2, 2, 50), NO_CASES, 3)
    assert format_evaluation_table([evaluation]).splitlines() == [
        "Species     Lists  Precision  Recall  Syllables  Precision  Recall  Verdict",
        "[bold]Wren     10       0.80    0.80          0          -       -  trust",
    ]
