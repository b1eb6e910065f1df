"""The species palette."""

from collections.abc import Iterable, Mapping

from birdmiml.domain.predictions import parse_sound_type
from birdmiml.domain.species_lists import UNKNOWN

# The six Okabe-Ito colours that contrast with white, and Tol's indigo and wine. Colour-blind
# readers could not distinguish more. The length must equal `domain.species.PALETTE_SIZE`.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#332288", "#56b4e9", "#882255")
GREY = "#999999"


def get_colours(
    names: Iterable[str], palette_indices: Mapping[str, int] | None = None
) -> dict[str, str]:
    """Map each of `names`, and `unknown`, to a hex colour.

    A name's palette index is its entry in `palette_indices`, otherwise its sound type index,
    otherwise its rank in sorted order.
    """
    colours = {UNKNOWN: GREY}
    for rank, name in enumerate(sorted(set(names) - {UNKNOWN})):
        sound_type = parse_sound_type(name)
        default_index = rank if sound_type is None else sound_type
        palette_index = (palette_indices or {}).get(name, default_index)
        colours[name] = PALETTE[palette_index % len(PALETTE)]
    return colours
