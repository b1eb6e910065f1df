"""Write the synthetic demo survey: `python -m synthetic recordings`."""

from pathlib import Path

import typer

from synthetic import SPECIES, write_survey


def write_demo(output_directory: Path, seed: int = 0) -> None:
    """Write the synthetic demo survey to OUTPUT_DIRECTORY."""
    write_survey(
        output_directory,
        n_listed=28,
        n_birdless=2,
        n_unlisted=10,
        species=SPECIES,
        duration_s=10.0,
        weather=True,
        seed=seed,
        suffix=".flac",
        subtype="PCM_S8",  # A third of the size of PCM_16; the noise masks the quantisation.
    )


if __name__ == "__main__":
    typer.run(write_demo)
