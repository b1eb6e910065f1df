"""Converting between the content hashes of stored verdicts and the names in the results."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from birdmiml.domain.verdicts import Verdict
from birdmiml.errors import UserError
from birdmiml.storage.results_database import ResultsDatabase


def assign_content_hash(verdict: Verdict, database: ResultsDatabase) -> Verdict:
    """Return `verdict` with the content hash of its file, or raise UserError if that differs."""
    content_hash = database.get_content_hash(verdict.file)
    if content_hash is None or verdict.content_hash not in ("", content_hash):
        raise UserError(
            f"the verdict was not saved: {verdict.file} has changed or is not analysed in "
            f"{database.directory}. Reload the page"
        )
    return replace(verdict, content_hash=content_hash)


def attach_verdicts(
    verdicts: Sequence[Verdict], database: ResultsDatabase | None, *, distinct: bool
) -> list[Verdict]:
    """Return each of `verdicts` under the name of each recording that has its content."""
    if database is None:
        return list(verdicts)

    @cache
    def find_files(content_hash: str, file: str) -> list[str]:
        if database.get_content_hash(file) == content_hash and (distinct or not content_hash):
            return [file]
        files = database.find_files(content_hash) if content_hash else []
        return files[:1] if distinct else files

    return [
        rename_verdict(verdict, file, database)
        for verdict in verdicts
        for file in find_files(verdict.content_hash, verdict.file)
    ]


def rename_verdict(verdict: Verdict, file: str, database: ResultsDatabase | None) -> Verdict:
    """Return `verdict` with the file name `file`, and the species names of the last run."""
    if database is None:
        return verdict
    species, proposed = map(database.resolve_species, (verdict.species, verdict.proposed))
    if (file, species, proposed) == (verdict.file, verdict.species, verdict.proposed):
        return verdict
    return replace(verdict, file=file, species=species, proposed=proposed)
