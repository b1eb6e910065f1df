"""How well the outlines match masks that people painted and boxes that they drew."""

from pathlib import Path

import numpy as np
import soundfile
from PIL import Image
from scipy.ndimage import label

from benchmarks.tables import get_data_directory, print_table
from birdmiml.audio.analysis import analyse_audio
from birdmiml.audio.settings import FrontEndConfig
from birdmiml.audio.syllables import OUTLINE_CELLS
from birdmiml.formats import audacity, raven

FRAME, HOP = 512, 256  # Of the painted masks, whose frames are not centred.
BOXED = {
    "Recording_1_Segment_07-snippet.wav": "Recording_1_Segment_07.Table.1.selections.txt",
    "spinetail.wav": "spinetail.txt",
}


def compute_pixel_grid(audio: Path) -> tuple[np.ndarray, np.ndarray]:
    """The time of each column of pixels, and the frequency of each row."""
    info = soundfile.info(audio)
    times_s = np.arange(FRAME / 2, info.frames - FRAME / 2 + 1, HOP) / info.samplerate
    return times_s, np.arange(FRAME // 2) * info.samplerate / FRAME


def get_outline_pixels(audio: Path) -> list[np.ndarray]:
    """Each syllable's pixels, as flat indices into (times, frequencies)."""
    (times_s, hz), syllables = (
        compute_pixel_grid(audio),
        analyse_audio(audio, FrontEndConfig()).syllables,
    )
    pixels = []
    for i, mask in enumerate(syllables.masks()):
        time_fraction = (times_s - syllables.start_s[i]) / (
            syllables.end_s[i] - syllables.start_s[i]
        )
        frequency_fraction = (hz - syllables.low_hz[i]) / (
            syllables.high_hz[i] - syllables.low_hz[i]
        )
        t, f = (
            np.flatnonzero((fraction >= 0) & (fraction < 1))
            for fraction in (time_fraction, frequency_fraction)
        )
        cells = np.ix_(
            (time_fraction[t] * OUTLINE_CELLS).astype(int),
            (frequency_fraction[f] * OUTLINE_CELLS).astype(int),
        )
        pixels.append((t[:, None] * len(hz) + f)[mask[cells]])
    return pixels


def get_painted_pixels(audio: Path) -> list[np.ndarray]:
    """The pixels of each separate patch of paint."""
    mask = np.asarray(Image.open(audio.with_suffix(".png")).convert("L")).T > 0
    patches, n_patches = label(mask[:, : FRAME // 2])
    return [np.flatnonzero(patches == number) for number in range(1, n_patches + 1)]


def get_box_pixels(audio: Path, labels: Path) -> list[np.ndarray]:
    times_s, hz = compute_pixel_grid(audio)
    annotations = (raven if ".Table." in labels.name else audacity).read_annotations(labels)
    return [
        np.flatnonzero(
            np.outer(
                (box.start_s <= times_s) & (times_s < box.end_s),
                (box.low_hz <= hz) & (hz < box.high_hz),
            )
        )
        for box in annotations
        if box.start_s < times_s[-1]
    ]


def compare_pixels(
    title: str, pairs: list[tuple[list[np.ndarray], list[np.ndarray]]]
) -> list[object]:
    touched, inside, counts = [], [], np.zeros(3)
    for syllables, annotated in pairs:
        predicted_pixels, annotated_pixels = (
            np.unique(np.concatenate(parts)) for parts in (syllables, annotated)
        )
        touched += [np.isin(region, predicted_pixels).any() for region in annotated]
        inside += [
            np.isin(region, annotated_pixels).mean() >= 0.5 for region in syllables if len(region)
        ]
        counts += (
            len(np.intersect1d(predicted_pixels, annotated_pixels)),
            len(predicted_pixels),
            len(annotated_pixels),
        )
    fractions = np.mean(touched), np.mean(inside), counts[0] / counts[1], counts[0] / counts[2]
    return [title, len(touched), *fractions]


if __name__ == "__main__":
    clips, boxes = (
        sorted((get_data_directory() / "masks").glob("*.flac")),
        get_data_directory() / "boxes",
    )
    print_table(
        ["Marks", "Count", "Touched", "Syllables mostly inside", "Pixel precision", "Pixel recall"],
        [
            compare_pixels(
                "Painted masks",
                [(get_outline_pixels(clip), get_painted_pixels(clip)) for clip in clips],
            ),
            *(
                compare_pixels(
                    audio,
                    [
                        (
                            get_outline_pixels(boxes / audio),
                            get_box_pixels(boxes / audio, boxes / labels),
                        )
                    ],
                )
                for audio, labels in BOXED.items()
            ),
        ],
    )
