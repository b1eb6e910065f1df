"""Validation of request bodies and query strings."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from birdmiml.domain.species import MAX_NAME_LENGTH, match_known_spelling
from birdmiml.domain.species_lists import UNKNOWN
from birdmiml.domain.verdicts import ANSWERS, WRONG, Verdict
from birdmiml.errors import UserError
from birdmiml.review.queues import QUEUE_NAMES
from birdmiml.text import format_truncated_list, normalise_text

MAX_CLIP_DURATION_S = 60.0
MAX_IMAGE_DURATION_S = 1e6
MAX_PAGE_SIZE = 200


def _require_choice(*choices: str) -> AfterValidator:
    def check_choice(value: str) -> str:
        if value not in choices:
            raise ValueError(f"{value!r} must be one of {choices}")
        return value

    return AfterValidator(check_choice)


NonNegativeFinite = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _normalise_species(raw_name: str) -> str:
    name = normalise_text(raw_name)
    if not name or any(unicodedata.category(character) == "Cc" for character in name):
        raise ValueError(f"{raw_name!r} must be non-empty and contain no control characters")
    return name


SpeciesName = Annotated[str, AfterValidator(_normalise_species)]


class Box(BaseModel):
    file: str
    start_s: NonNegativeFinite
    end_s: NonNegativeFinite
    low_hz: NonNegativeFinite
    high_hz: NonNegativeFinite

    @model_validator(mode="after")
    def check_bounds(self) -> Self:
        if self.start_s >= self.end_s or self.low_hz > self.high_hz:
            raise ValueError("start_s must be less than end_s, and low_hz at most high_hz")
        return self


class ReviewedSyllable(Box):
    """A syllable as the client displayed it, or a box that the user drew.

    The client sends the box instead of an id, so a verdict remains valid if `annotate` has run
    since the page was loaded. `queue` is empty unless the verdict counts as a sample of that queue.
    `version` is the content hash of the audio that was displayed.
    """

    label: str
    score: NonNegativeFinite
    version: str
    queue: Annotated[str, _require_choice("", *QUEUE_NAMES)] = ""


class VerdictRequest(BaseModel):
    """One answer for one or more syllables. `model` is the model id, or empty for sound types."""

    answer: Annotated[str, _require_choice(*ANSWERS)]
    species: SpeciesName
    model: str
    syllables: list[ReviewedSyllable] = Field(min_length=1)

    def to_verdicts(self, known_species: Sequence[str]) -> list[Verdict]:
        """Create one verdict per syllable, with the spelling in `known_species` if one matches.

        Raises:
            UserError: `species` is a new name with more than `MAX_NAME_LENGTH` characters.
        """
        species = match_known_spelling(self.species, known_species)
        if len(species) > MAX_NAME_LENGTH and species not in known_species:
            raise UserError(
                f"species: the name has {len(species):,} characters; "
                f"the maximum is {MAX_NAME_LENGTH}"
            )
        return [
            Verdict(
                file=syllable.file,
                start_s=syllable.start_s,
                end_s=syllable.end_s,
                low_hz=syllable.low_hz,
                high_hz=syllable.high_hz,
                species=species,
                is_positive=self.answer != WRONG,
                answer=self.answer,
                proposed=syllable.label if self.model else UNKNOWN,
                score=syllable.score,
                model_id=self.model,
                queue=syllable.queue,
                content_hash=syllable.version,
            )
            for syllable in self.syllables
        ]


class EmptyRequest(BaseModel):
    """An empty object. Requiring JSON prevents a cross-site form from submitting the request."""

    model_config = ConfigDict(extra="forbid")


class ThresholdRequest(BaseModel):
    """The argument of `update_thresholds`, which checks its range."""

    target_precision: float = Field(strict=True)


class PathRequest(BaseModel):
    path: str


class OpenRequest(PathRequest):
    """An audio directory, and its results directory or an empty string for the default."""

    out: str = ""


class PageQuery(BaseModel):
    """A page of items. A page of recordings has only those whose file contains `text`."""

    limit: int = Field(default=32, ge=1, le=MAX_PAGE_SIZE)
    offset: int = Field(default=0, ge=0)
    text: str = ""


class ExploreQuery(PageQuery):
    label: str | None = None
    site: str | None = None
    day: str | None = None


class PositionQuery(BaseModel):
    file: str
    start_s: NonNegativeFinite


class WindowQuery(PositionQuery):
    with_recording: bool = False


class SeekQuery(PositionQuery):
    label: str


class MediaQuery(PositionQuery):
    """An interval of a recording of the results if `analysed`, else of the audio directory."""

    max_duration_s: ClassVar[float] = MAX_IMAGE_DURATION_S

    end_s: NonNegativeFinite
    analysed: bool = False

    @model_validator(mode="after")
    def check_duration(self) -> Self:
        if not 0 < self.end_s - self.start_s <= self.max_duration_s:
            raise ValueError(
                f"start_s={self.start_s:g}, end_s={self.end_s:g}: the duration must be positive "
                f"and at most {self.max_duration_s:g} s"
            )
        return self


class AudioQuery(MediaQuery):
    """`low_hz` and `high_hz` are the pass band."""

    max_duration_s: ClassVar[float] = MAX_CLIP_DURATION_S

    low_hz: NonNegativeFinite = 0.0
    high_hz: float = math.inf

    @model_validator(mode="after")
    def check_band(self) -> Self:
        if not self.low_hz <= self.high_hz:
            raise ValueError(f"high_hz={self.high_hz:g} must be at least low_hz={self.low_hz:g}")
        return self


def format_validation_error(error: ValidationError) -> str:
    """Return one line that names each invalid field and its constraint."""
    messages = []
    for details in error.errors():
        field_path = ".".join(map(str, details["loc"]))
        message = details["msg"].removeprefix("Value error, ")
        messages.append(f"{field_path}: {message}" if field_path else message)
    return f"Invalid request: {format_truncated_list(messages)}"
