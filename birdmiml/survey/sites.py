"""Inferring the site of each recording from its directories and its recorder."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from birdmiml.domain.recordings import Recording
from birdmiml.formats.filenames import COORDINATES, parse_coordinates
from birdmiml.formats.species_directories import split_species_directory
from birdmiml.survey.reading import ReadingOptions, SiteSource

_YEAR, _MONTH, _DAY = r"(19|20)\d\d", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_MONTH_NAME = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_DATE = re.compile(
    rf"(?<![^\W_])({_YEAR}[-_. ]?{_MONTH}[-_. ]?{_DAY}([T_]\d{{6}})?|{_DAY}[-_.]{_DAY}[-_.]{_YEAR}"
    rf"|\d\d?[-_ ]?{_MONTH_NAME}([-_ ]?{_YEAR})?|({_YEAR}[-_ ]?)?{_MONTH_NAME}[-_ ]?\d\d?"
    rf"(,?[-_ ]{_YEAR})?|(day|night)[-_ ]?\d+)(?![^\W_])",
    re.IGNORECASE,
)
_NON_SITE_DIRECTORY = re.compile(
    rf"|data\d?|audio|recordings?|wavs?|raw|{_YEAR}([-_.]?\d\d){{0,2}}", re.IGNORECASE
)
_DATE_DIRECTORIES = re.compile(rf"(^|/){_YEAR}(/\d\d){{1,2}}(?=/)")
# About 100 m: a stationary recorder's GPS fix differs from day to day.
_GPS_TOLERANCE_DEGREES = 0.001


def assign_sites(recordings: Sequence[Recording], options: ReadingOptions) -> list[Recording]:
    """Return `recordings` with the sites that their directories or recorders imply."""
    sites = [_infer_site(recording, options) for recording in recordings]
    merged_sites = _merge_nearby_sites(sites)
    return [
        replace(recording, site=merged_sites.get(site, site))
        for recording, site in zip(recordings, sites, strict=True)
    ]


@lru_cache(maxsize=4096)
def strip_date(directory: str) -> str:
    """Return the name `directory` without its date, or "" if it cannot name a site."""
    name, date_count = _DATE.subn("", directory)
    name = re.sub(r"([-_ ])[-_ ]+", r"\1", name).strip("-_. ") if date_count else name
    return "" if _NON_SITE_DIRECTORY.fullmatch(name) else name


def _infer_site(recording: Recording, options: ReadingOptions) -> str:
    file = recording.file
    if options.site_from == SiteSource.RECORDER:
        return recording.recorder
    if options.site_from == SiteSource.DIRECTORY:
        return file.partition("/")[0] if "/" in file else ""
    directories = _DATE_DIRECTORIES.sub("", file).split("/")[:-1]
    if options.species_from_directories:
        directories = split_species_directory(directories)[0]
    site = next(filter(None, map(strip_date, directories)), "")
    # The prefix of a clip's name is often its species, which must not define a site.
    return site or ("" if options.species_from_directories else recording.recorder)


def _merge_nearby_sites(sites: Sequence[str]) -> dict[str, str]:
    """Map each site whose name has coordinates to the first such site at the same position."""
    merged_sites = {}
    positions_by_name: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for site in dict.fromkeys(sites):
        if position := parse_coordinates(site):
            positions = positions_by_name[COORDINATES.sub("", site)]
            nearby_sites = (
                other
                for other, other_position in positions.items()
                if math.dist(position, other_position) <= _GPS_TOLERANCE_DEGREES
            )
            merged_sites[site] = next(nearby_sites, site)
            positions.setdefault(merged_sites[site], position)
    return merged_sites
