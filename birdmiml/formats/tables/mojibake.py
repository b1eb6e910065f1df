"""Recognising text that was saved in another code page and decoded as Windows-1252."""

import re

# The non-ASCII letters of each language that Windows-1252 was designed for.
_ALPHABETS = (
    "àâæçéèêëîïôœùûüÿ",  # French
    "äöüßé",  # German
    "áéíóúñü",  # Spanish
    "áàâãçéêíóôõúü",  # Portuguese
    "àèéìíîòóùú",  # Italian
    "àçèéíïòóúü",  # Catalan
    "æøåäöéóòô",  # Scandinavian
    "áðéíóúýþæö",  # Icelandic
    "éèêëïöü",  # Dutch
)
_FIELD = re.compile(r"[^\n\t,;|]+")
# Other scripts give runs of accented letters, and other Latin code pages give symbols or capitals
# inside words.
_IMPLAUSIBLE_SEQUENCE = re.compile(
    r"[À-ÖØ-öø-ÿ]{5}|[a-zß-öø-ÿ][À-ÖØ-ÞŠŒŽŸ]|[^\W\d_][¡-©¬®¯±-³¶\u00b8¹¼-¿†‡‰\u201a„”][^\W\d_]"
    r"|[À-ÖØ-öø-ÿ][¢-ª¬®¯±-¹¼-¾]|[£¥¦¨¯¼¾][a-z]|[\u02c6\u02dc\u0192]"
)
_LETTER = re.compile(r"[À-ÖØ-öø-ÿŠšŒœŽžŸ]")


def find_mojibake(text: str) -> str:
    """Return the first field of `text` that no Western European language could contain, or ""."""
    for field in dict.fromkeys(field for field in _FIELD.findall(text) if not field.isascii()):
        # A long field is a remark, which can mix languages; each of its words has one.
        words = field.split()
        units = words if len(words) > 3 else [field]
        if _IMPLAUSIBLE_SEQUENCE.search(field) or not all(map(_fits_one_alphabet, units)):
            return field.strip()[:60]
    return ""


def _fits_one_alphabet(text: str) -> bool:
    letters = set(_LETTER.findall(text.lower()))
    return any(letters.issubset(alphabet) for alphabet in _ALPHABETS)
