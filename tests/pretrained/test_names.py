import pytest

from birdmiml.pretrained.labels import load_labels
from birdmiml.pretrained.names import NameMatcher

SPECIES = [
    ("Curruca undata", "Dartford Warbler", "Fauvette pitchou"),
    ("Curruca iberiae", "Western Subalpine Warbler", "Fauvette passerinette"),
    ("Regulus ignicapilla", "Common Firecrest", "Roitelet triple-bandeau"),
    ("Ardea cinerea", "Gray Heron", "Héron cendré"),
    ("Troglodytes troglodytes", "Eurasian Wren", "Troglodyte mignon"),
    ("Troglodytes aedon", "House Wren", "Troglodyte familier"),
]


@pytest.fixture(scope="module")
def matcher(tmp_path_factory):
    directory = tmp_path_factory.mktemp("network")
    (directory / "labels").mkdir()
    for column, language, encoding in (2, "af", "utf-8-sig"), (1, "en_us", "utf-8"):
        text = "".join(f"{names[0]}_{names[column]}\r\n" for names in SPECIES)
        (directory / f"labels/{language}.txt").write_bytes(text.encode(encoding))
    (directory / "Other_Labels.txt").write_text("Pica pica_Magpie", encoding="utf-8")
    return NameMatcher(load_labels(directory / "audio-model.tflite", len(SPECIES)))


def test_labels_are_english_and_ignore_files_of_other_networks(matcher):
    assert matcher.labels.common_names == tuple(names[1] for names in SPECIES)
    assert len(matcher.labels.translations) == 2


@pytest.mark.parametrize(
    ("name", "expected_index"),
    [
        ("curruca  UNDATA", 0),
        ("Sylvia undata", 0),
        ("Sylvia cantillans", 1),
        ("Regulus ignicapillus", 2),
        ("Grey Heron", 3),
        ("heron cendre", 3),
        ("Roitelet triple bandeau", 2),
        ("Troglodytes aedon_Northern House Wren", 5),
        ("Zaunkönig (Troglodytes troglodytes)", 4),
        ("Wren", None),
        ("Motacilla cinerea", None),
        ("Ardea cinerea (alarm)", None),
        ("Ardea cinerea alarm", None),
        ("", None),
    ],
)
def test_match_name(matcher, name, expected_index):
    assert matcher.match_name(name) == expected_index


def test_describe_mismatches_suggests_similar_names(matcher):
    assert matcher.describe_mismatches(["Wren", "Ardea cinera", "Tree frog"]) == (
        "Wren (did you mean Eurasian Wren or House Wren?), "
        "Ardea cinera (did you mean Ardea cinerea?), Tree frog"
    )
