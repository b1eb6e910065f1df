"""Parsing the values that say whether a bird was heard or only seen."""

import re
from collections.abc import Collection

from birdmiml.text import normalise_key

# The probability that a bird that was only seen is audible in the recording.
SEEN_PROBABILITY = 0.1

_SEEN = re.compile(
    r"v|vis|visual(ly)?|seen|sight(ed|ing)?|saw|silent|vue?|visuel|gesehen|sicht|visto|gezien"
)
_HEARD = re.compile(
    r"[habcd]|au?d?|heard|hear|aural(ly)?|audio|audible|auditory|acoustic|sound|voice|vocal\w*"
    r"|song|sing(ing|s)?|sang|call(ing|ed|s)?|alarm|drum(ming)?|both|entendue?|chant|cri|geh[oö]rt"
    r"|gesang|ruf|o[ií]do|canto|gehoord|zang"
)
# A flyover may have been seen or heard, so it is listed like a row with no cue.
_NEUTRAL = re.compile(r"f|fo|ft|fly(ing|over|through)?|flight|over|na|unknown|u|dnc")
_FILLER = re.compile(r"only|and|or|et|und|y|male|female|bird|in|by")
_NEGATED = re.compile(r"\b(?:not|non) (\w+)")
_JOINED_CODES = re.compile(r"[hsvcad]{2,3}")
_CUE_SUFFIX = re.compile(
    r"(.+?) ?(?:[(\[]|- )((?:seen|heard|visual)[a-z ,/]*)[)\]]?", re.IGNORECASE
)


def is_cue(cell: str) -> bool:
    """Return whether every word of `cell` is a detection cue."""
    return all(
        word == "s" or any(pattern.fullmatch(word) for pattern in (_SEEN, _HEARD, _NEUTRAL))
        for word in _split_words(cell)
    )


def has_seen_word(cell: str) -> bool:
    return any(map(_SEEN.fullmatch, _split_words(cell)))


def has_cue_word(cell: str) -> bool:
    """Return whether `cell` states a detection. A alone does not, because it may mean absent."""
    words = _split_words(cell) - {"a"}
    return any(_SEEN.fullmatch(word) or _HEARD.fullmatch(word) for word in words)


def find_seen_only(cells: Collection[str], heading: str = "") -> set[str] | None:
    """Return the `cells` that mean "seen and not heard", or None if S is ambiguous.

    S means song beside C (call) or V (visual), and seen beside H (heard).
    """
    words_by_cell = {cell: _split_words(cell) for cell in cells}
    words = set().union(*words_by_cell.values())
    means_seen = False
    if "s" in words:
        means_seen = bool(words & {"h", "heard"}) or "seen" in normalise_key(heading)
        if any(map(_SEEN.fullmatch, words)):
            means_seen = False
        elif means_seen == bool(words & {"c", "call", "d"}):
            return None

    def is_seen(word: str) -> bool:
        return means_seen if word == "s" else bool(_SEEN.fullmatch(word))

    return {
        cell
        for cell, cell_words in words_by_cell.items()
        if any(map(is_seen, cell_words))
        and all(is_seen(word) or _NEUTRAL.fullmatch(word) for word in cell_words)
    }


def _split_words(cell: str) -> set[str]:
    key = normalise_key(cell).replace("n/a", "na")
    key = _NEGATED.sub(lambda match: "seen" if _HEARD.fullmatch(match[1]) else "heard", key)
    words = set[str]()
    for word in re.findall(r"[^\W_]+", key):
        if not _FILLER.fullmatch(word):
            words.update(word if _JOINED_CODES.fullmatch(word) else [word])
    return words


def split_cue(name: str) -> tuple[str, bool]:
    """Remove a suffix such as `(seen)` from `name`, and return whether it means seen only."""
    match = _CUE_SUFFIX.fullmatch(name)
    if not match:
        return name, False
    return match[1], bool(find_seen_only([match[2]]))
