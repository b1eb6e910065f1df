from birdmiml.domain.species_lists import Span, SpeciesList
from birdmiml.domain.training_set import TrainingRecording, TrainingSet
from birdmiml.training.folds import split_into_folds


def make_training_set(species_by_files, sites=None, content_hashes=None):
    """Make one list per item of `species_by_files`, whose keys are strings of one-letter files."""
    sites, content_hashes = sites or {}, content_hashes or {}
    recordings = {
        file: TrainingRecording(None, 10, 12_000, sites.get(file, ""), content_hashes.get(file, ""))
        for file in "".join(species_by_files)
    }
    species_lists = tuple(
        SpeciesList(tuple(map(Span, files)), frozenset([species]))
        for files, species in species_by_files.items()
    )
    return TrainingSet(recordings, species_lists)


def test_split_into_folds_stratifies_each_species():
    folds = split_into_folds(make_training_set(dict(zip("abcdef", "xyxyzz", strict=True))), 2)
    assert not folds.by_site
    counts = [len(set(fold) & set(pair)) for fold in folds.files for pair in ("ac", "bd", "ef")]
    assert counts == [1] * 6


def test_split_into_folds_keeps_each_site_in_one_fold():
    sites = dict(zip("abcd", "PQPQ", strict=True))
    folds = split_into_folds(make_training_set(dict.fromkeys("abcd", "x"), sites), 5)
    assert folds.by_site
    assert folds.files == (("a", "c"), ("b", "d"))


def test_split_into_folds_splits_by_recording_with_single_or_missing_site():
    for sites in {"a": "P", "b": "P", "c": "P"}, {"a": "P", "b": "Q"}:
        folds = split_into_folds(make_training_set(dict.fromkeys("abc", "x"), sites), 5)
        assert (len(folds.files), folds.by_site) == (3, False)


def test_split_into_folds_keeps_shared_lists_and_duplicates_in_one_fold():
    training_set = make_training_set(
        {"ab": "x", "c": "x", "d": "x"}, content_hashes={"b": "1", "c": "1"}
    )
    assert split_into_folds(training_set, 5).files == (("a", "b", "c"), ("d",))
