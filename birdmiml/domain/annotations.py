"""Time-frequency boxes labelled by a person, and their matching to syllables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from birdmiml.audio.syllables import Syllables

_MIN_OVERLAP_FRACTION = 0.5
_SAME_BOX_IOU = 0.9
# A point label has zero duration, and a label without frequencies has an infinite `high_hz`.
_MIN_BOX_SIZE = np.array([1e-3, 1.0])
_MAX_FREQUENCY_HZ = 200_000.0


@dataclass(frozen=True)
class BoxAnnotation:
    """A statement that the sound in a box is `species` (`is_positive`) or is not.

    Annotations come from verdicts, Raven tables and Audacity labels. A positive annotation of
    `unknown` states that the sound is none of the species.
    """

    file: str
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    species: str
    is_positive: bool = True

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        return self.start_s, self.end_s, self.low_hz, self.high_hz


AnnotationT = TypeVar("AnnotationT", bound=BoxAnnotation)


def group_by_file(annotations: Iterable[AnnotationT]) -> dict[str, list[AnnotationT]]:
    """Map each file to its `annotations`, preserving their order."""
    annotations_by_file = defaultdict(list)
    for annotation in annotations:
        annotations_by_file[annotation.file].append(annotation)
    return dict(annotations_by_file)


def match_annotations(annotations: Sequence[BoxAnnotation], syllables: Syllables) -> np.ndarray:
    """Assign at most one annotation to each syllable of a recording.

    A box around a song matches every syllable that lies mostly inside it. A syllable's own box
    matches only that syllable, and a smaller box matches the syllable with the highest
    intersection over union (IoU). If several annotations match, the highest IoU takes precedence,
    and then the later annotation.

    Returns:
        Shape (syllables,): an index into `annotations`, or -1 for no match.
    """
    matches = np.full(len(syllables), -1)
    if not annotations or not len(syllables):
        return matches
    annotated = _stack_corners(*np.array([box.bounds for box in annotations]).T)
    detected = _stack_corners(
        syllables.start_s, syllables.end_s, syllables.low_hz, syllables.high_hz
    )
    annotation_indices, syllable_indices = _find_candidate_pairs(annotated, detected)
    annotated, detected = annotated[:, annotation_indices], detected[:, syllable_indices]

    overlap = np.minimum(annotated[1], detected[1]) - np.maximum(annotated[0], detected[0])
    overlap = overlap.clip(0)
    annotated_size, detected_size = annotated[1] - annotated[0], detected[1] - detected[0]
    iou = overlap.prod(1) / (annotated_size.prod(1) + detected_size.prod(1) - overlap.prod(1))
    iou[(overlap < _MIN_OVERLAP_FRACTION * np.minimum(annotated_size, detected_size)).any(1)] = 0
    max_iou_by_annotation = np.zeros(len(annotations))
    np.maximum.at(max_iou_by_annotation, annotation_indices, iou)
    max_iou = max_iou_by_annotation[annotation_indices]
    is_inside = overlap[:, 0] >= _MIN_OVERLAP_FRACTION * detected_size[:, 0]
    pairs = np.flatnonzero((iou > 0) & ((is_inside & (max_iou < _SAME_BOX_IOU)) | (iou == max_iou)))

    pairs = pairs[np.lexsort((-annotation_indices[pairs], -iou[pairs].clip(max=_SAME_BOX_IOU)))]
    matched_rows, first_pairs = np.unique(syllable_indices[pairs], return_index=True)
    matches[matched_rows] = annotation_indices[pairs[first_pairs]]
    return matches


def compute_iou(annotation: BoxAnnotation, other_bounds: np.ndarray) -> np.ndarray:
    """Return the intersection over union of `annotation` with each row of `other_bounds`."""
    box = _stack_corners(*np.array([annotation.bounds]).T)
    others = _stack_corners(*other_bounds.reshape(-1, 4).T)
    overlap = (np.minimum(box[1], others[1]) - np.maximum(box[0], others[0])).clip(0).prod(1)
    return overlap / ((box[1] - box[0]).prod(1) + (others[1] - others[0]).prod(1) - overlap)


def _stack_corners(
    start_s: np.ndarray, end_s: np.ndarray, low_hz: np.ndarray, high_hz: np.ndarray
) -> np.ndarray:
    """Return an array indexed by corner (lower, upper), box and axis (time, frequency)."""
    lower = np.column_stack([start_s, low_hz]).astype(float)
    upper = np.column_stack([end_s, np.minimum(high_hz, _MAX_FREQUENCY_HZ)])
    return np.stack([lower, np.maximum(upper, lower + _MIN_BOX_SIZE)])


def _find_candidate_pairs(
    annotated: np.ndarray, detected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return index pairs that include every overlap in time, using binary search."""
    first_rows = np.searchsorted(np.maximum.accumulate(detected[1, :, 0]), annotated[0, :, 0])
    pair_counts = (np.searchsorted(detected[0, :, 0], annotated[1, :, 0]) - first_rows).clip(0)
    annotation_indices = np.repeat(np.arange(len(pair_counts)), pair_counts)
    row_offsets = first_rows + pair_counts - pair_counts.cumsum()
    return annotation_indices, np.arange(len(annotation_indices)) + row_offsets[annotation_indices]
