"""Parsing latitudes and longitudes."""

import re

from birdmiml.text import normalise_key

_NUMBER = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?P<prefix>[-+nsew]?) ?({_NUMBER})(?:[°o ]+({_NUMBER})(?:['\u2032 ]+({_NUMBER}))?)?"
    r"[°'\u2032\" ]*(?P<suffix>[nsew]?)"
)


def parse_coordinates(latitude_text: str, longitude_text: str) -> tuple[float, float] | None:
    """Parse decimal degrees, or degrees, minutes and seconds. Two blank values give None.

    Raises:
        ValueError: If a value is missing, malformed or out of range.
    """
    if {normalise_key(latitude_text), normalise_key(longitude_text)} <= {"", "na", "n/a"}:
        return None
    return (
        _parse_degrees(latitude_text, "latitude", "ns", 90),
        _parse_degrees(longitude_text, "longitude", "ew", 180),
    )


def _parse_degrees(text: str, axis: str, hemispheres: str, limit: int) -> float:
    if match := _ANGLE.fullmatch(normalise_key(text)):
        prefix, *numbers, suffix = match.groups("0")
        degrees = sum(
            float(number.replace(",", ".")) / 60**index for index, number in enumerate(numbers)
        )
        if degrees <= limit and prefix + suffix in ("", "+", "-", *hemispheres):
            return -degrees if prefix + suffix in ("-", hemispheres[1]) else degrees
    raise ValueError(f"the {axis} {text!r} is not in degrees from -{limit} to {limit}, as in 46.52")
