"""The label files beside a network: one `Scientific name_Common name` line for each logit."""

from dataclasses import dataclass
from pathlib import Path

# Where BirdNET-Analyzer, the `birdnet` package and the published archives keep them.
_LABEL_PATTERNS = ("*[Ll]abels*.txt", "labels/*.txt", "labels/*/*.txt")
_NON_SPECIES = frozenset(
    {
        *("Dog", "Engine", "Environmental", "Fireworks", "Gun", "Noise", "Power tools", "Siren"),
        *("Human non-vocal", "Human vocal", "Human whistle"),
    }
)


@dataclass(frozen=True)
class NetworkLabels:
    """The names of a network's logits, in order.

    Attributes:
        scientific_names: One name for each logit.
        translations: The common names in each language, with English first if it is available.
    """

    scientific_names: tuple[str, ...]
    translations: tuple[tuple[str, ...], ...]

    def __len__(self) -> int:
        return len(self.scientific_names)

    @property
    def common_names(self) -> tuple[str, ...]:
        return self.translations[0]

    def is_species(self, index: int) -> bool:
        """Return False for a label such as `Engine`."""
        return self.scientific_names[index] not in _NON_SPECIES


def load_labels(network_path: Path, n_labels: int) -> NetworkLabels | None:
    """Read every label file with `n_labels` lines beside `network_path`; None if there is none."""
    paths = [path for pattern in _LABEL_PATTERNS for path in network_path.parent.glob(pattern)]
    # Several networks may share a directory, so a file with this one's name comes first.
    paths.sort(
        key=lambda path: (
            path.stem != f"{network_path.stem}_Labels",
            not path.stem.casefold().endswith(("labels", "en_us")),
            not path.stem.endswith("en_uk"),
            path,
        )
    )
    scientific_names: tuple[str, ...] = ()
    translations = []
    for path in paths:
        lines = path.read_text("utf-8-sig", "replace").strip().splitlines()
        if len(lines) == n_labels:
            names = [line.strip().partition("_") for line in lines]
            scientific_names = scientific_names or tuple(name[0] for name in names)
            translations.append(tuple(common or scientific for scientific, _, common in names))
    return NetworkLabels(scientific_names, tuple(translations)) if translations else None
