from birdmiml.domain.model_summary import ModelSummary, SpeciesSummary
from birdmiml.report.colours import get_colours
from birdmiml.training.summary import assign_palette_indices, describe_changes


def make_summary(**counts_by_species):
    species = {name: SpeciesSummary(*counts) for name, counts in counts_by_species.items()}
    return ModelSummary(1, 1, 0, 0, 1, 12_000.0, ((), ()), None, species)


def test_assign_palette_indices_separates_species_on_the_same_list():
    names = [f"{index:02}" for index in range(24)]
    species_sets = [names[offset::8] for offset in range(8)]
    colours = get_colours(names, assign_palette_indices(names, species_sets))
    assert all(len({colours[name] for name in members}) == 3 for members in species_sets)
    assert sorted(assign_palette_indices(names[:8], []).values()) == list(range(8))


def test_describe_changes_lists_added_changed_and_removed_species():
    old_summary = make_summary(Crow=(1, 0, 5), Robin=(1, 0, 5), Wren=(2, 0, 9))
    new_summary = make_summary(Jay=(0, 3, 4), Robin=(2, 0, 8), Wren=(2, 0, 7))
    assert list(describe_changes(old_summary, new_summary)) == [
        "Crow: removed, because no list or annotation names it",
        "Jay: new; annotations 3, syllables 4",
        "Robin: lists 1 -> 2, syllables 5 -> 8",
        "1 species: the same number of lists and annotations",
    ]
