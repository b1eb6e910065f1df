import pytest

from birdmiml.survey.checklists.name_warnings import find_name_warnings
from tests.support.checklist_factory import MARSH_A, MARSH_B, WOOD_A, load_checklists


@pytest.mark.parametrize("typo", ["Blackbrid", "Blakbird", "Black bird", "Blackbirds"])
def test_misspelled_name_is_reported_and_not_merged(typo):
    result = load_checklists(
        f"file,species\n{MARSH_A},Blackbird;Blackcap\n{MARSH_B},Blackbird\n{WOOD_A},{typo}"
    )
    assert typo in result.species
    assert ["if 'Blackbird' was meant" in warning for warning in result.warnings] == [True]


def test_name_with_remark_or_noise_is_reported():
    warning_messages = load_checklists(
        f"file,species\n{MARSH_A},Robin (song);Wren (ad)\n{MARSH_B},Robin\n{WOOD_A},wind only"
    ).warning_messages
    assert [message.split("'")[1] for message in warning_messages] == ["wind only", "Robin (song)"]


@pytest.mark.parametrize(
    ("common_name", "rare_name", "is_reported"),
    [
        ("Great Tit", "Tit, Great", True),
        ("Mésange", "Mesange", True),
        ("Wren", "Wen", True),
        ("Jay", "Joy", False),
        ("Wren", "Warm", False),
        ("Warbler 1", "Warbler 2", False),
        ("WIWR", "WIWA", False),
    ],
)
def test_name_is_reported_only_if_similar_to_more_common_name(common_name, rare_name, is_reported):
    messages = find_name_warnings({common_name: 9, rare_name: 3})
    assert len(messages) == is_reported
    assert all(f"if {common_name!r} was meant" in message for message in messages)
