"""A reviewer's verdicts on the labels that a model proposed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from birdmiml.domain.annotations import BoxAnnotation
from birdmiml.domain.species_lists import UNKNOWN

RIGHT, WRONG, OTHER, UNSURE = ANSWERS = ("right", "wrong", "other", "unsure")


@dataclass(frozen=True)
class Verdict(BoxAnnotation):
    """An annotation made on the review page, with the prediction that it answers.

    Attributes:
        answer: one of `ANSWERS`.
        proposed, score: the label and the score that the model `model_id` predicted.
        queue: the review queue that selected the syllable. Empty for a syllable that was included
            with its song or selected on the spectrogram.
        content_hash: that of the audio which the reviewer heard. If it is empty, the store assigns
            that of `file` in the results.
    """

    answer: str = RIGHT
    proposed: str = UNKNOWN
    score: float = 0.0
    model_id: str = ""
    queue: str = ""
    content_hash: str = field(default="", compare=False)

    @property
    def label_text(self) -> str:
        """`Wren`, `not Wren` or `unsure`: a form that does not depend on the proposed label."""
        if self.answer == UNSURE:
            return UNSURE
        return self.species if self.is_positive else f"not {self.species}"

    @property
    def is_definite(self) -> bool:
        """Whether the verdict is a training label, which `unsure` and `not unknown` are not."""
        return self.answer != UNSURE and (self.is_positive or self.species != UNKNOWN)

    @property
    def is_confirmation(self) -> bool:
        """Whether the verdict states that a species is present."""
        return self.is_definite and self.is_positive and self.species != UNKNOWN

    @property
    def is_rejection(self) -> bool:
        """Whether the verdict only excludes one species."""
        return self.is_definite and not self.is_positive

    def to_annotation(self) -> BoxAnnotation:
        """Return the box and its label without the review metadata."""
        return BoxAnnotation(self.file, *self.bounds, self.species, self.is_positive)


def select_confirmed(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """Return the `verdicts` that confirm the presence of a species."""
    return [verdict for verdict in verdicts if verdict.is_confirmation]


def select_current(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """Return those of `verdicts`, given oldest first, that no later one on the same box replaces.

    Consecutive rejections of different species all remain, so that a retrained model cannot
    return to a label that was rejected.
    """
    current: list[Verdict] = []
    later_by_box: dict[tuple, list[Verdict]] = {}
    for verdict in reversed(list(verdicts)):
        box_key = verdict.content_hash or verdict.file, verdict.bounds
        later_verdicts = later_by_box.setdefault(box_key, [])
        if all(
            verdict.is_rejection and later.is_rejection and later.species != verdict.species
            for later in later_verdicts
        ):
            current.append(verdict)
        later_verdicts.append(verdict)
    return current[::-1]
