import pytest

from birdmiml.survey.species_resolver import SpeciesResolver
from tests.support.checklist_factory import MARSH_A, MARSH_B, load_checklists, make_list


@pytest.mark.parametrize("name", ["Unknown", "UNIDENTIFIED bird", "Tit sp.", "Robin?", "?"])
def test_unidentified_name_is_excluded_and_makes_list_incomplete(name):
    assert load_checklists(f"file,species\n{MARSH_A},Wren;{name}").lists == [
        make_list("Wren", spans=[MARSH_A], complete=False)
    ]


def test_resolver_follows_chain_of_aliases():
    aliases = "Code,Species\nWIWR,Winter Wren\nwinter wren,Wren"
    assert load_checklists(
        f"file,species\n{MARSH_A},wiwr\n{MARSH_B},WREN", aliases=aliases
    ).species == ("Wren",)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("wr", "wren"), ("WREN", "wren"), ("robin", "Robin"), ("Tit sp.", "Tit sp."), ("XX", "XX")],
)
def test_resolve_name_applies_aliases_and_known_spelling_but_never_unknown(
    tmp_path, name, expected
):
    path = tmp_path / "aliases.csv"
    path.write_text("alias,species\nWR,Wren\nR,Robin\nXX,unknown\n")
    assert SpeciesResolver((path,)).resolve_name(name, ["wren"]) == expected
