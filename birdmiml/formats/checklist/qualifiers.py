"""The columns that change the meaning of a row: checked, complete, verified, confidence, cue."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from birdmiml.domain.presence import PresenceState
from birdmiml.formats.checklist.detection_cues import (
    SEEN_PROBABILITY,
    find_seen_only,
    has_seen_word,
    is_cue,
)
from birdmiml.formats.checklist.entries import ChecklistDialect, Entry
from birdmiml.formats.checklist.presence_cells import parse_presence, read_presence_column
from birdmiml.formats.tables.numbers import parse_number
from birdmiml.formats.tables.table import Table, normalise_heading
from birdmiml.text import normalise_key

# The probability of a name that is marked as not verified and has no confidence.
UNVERIFIED_PROBABILITY = 0.1
# A classifier's confidence of 1 is still not a person's statement.
_MAX_CLASSIFIER_PROBABILITY = 0.99
_MAX_RATING = 10
_IGNORE_REMEDY = "or pass --column '{}=other' to ignore the column"


class Answer(Enum):
    """The value of a yes-or-no column."""

    YES = auto()
    NO = auto()
    WRONG = auto()
    UNSURE = auto()
    BLANK = auto()


_ANSWER_PATTERNS = {
    Answer.BLANK: r"|#?n/?a|nan|null|dnc",
    Answer.YES: r"ok|done|complete(d)?|full|checked|verified|confirmed|validated|accepted|correct"
    r"|valid|right|reviewed|surveyed|transcribed|tp|true positive|positive|s[ií]|sim",
    Answer.NO: r"(not |un|in)(yet )?(yet|done|completed?|checked|verified|confirmed|validated"
    r"|reviewed|surveyed)|partial(ly)?|partly|pending|to ?do|in ?progress|new",
    Answer.WRONG: r"-1|wrong|incorrect|invalid|rejected|fp|false positive|negative",
    Answer.UNSURE: r"\?+|unsure|uncertain|unknown|maybe|possible|probable|doubtful",
}
_CONFIDENCE_WORDS = {
    r"(very )?(high|certain|sure|definite|confident|confirmed)|yes|true": 1.0,
    r"med(ium)?|moderate|probabl[ey]|likely": 0.7,
    r"(very )?low|possibl[ey]|uncertain|unsure|maybe|doubtful|no|false|\?+": UNVERIFIED_PROBABILITY,
}
# Under these headings "no" states that the name is wrong, and not merely unreviewed.
_CORRECTNESS_HEADING = re.compile(r"\b(correct|valid|right|tp|positive|accepted)\b")


class RowQualifier(NamedTuple):
    """What the qualifying columns state about one row.

    Attributes:
        is_excluded: Whether the row was not surveyed or was rejected.
        probability: The probability that the row's names are audible.
        is_seen_only: Whether the bird was seen and not heard.
    """

    is_excluded: bool
    is_complete: bool
    probability: float
    is_seen_only: bool

    def apply_to_entry(self, entry: Entry) -> Entry:
        """Return `entry` with this completeness, and with uncertain names if appropriate."""
        is_complete = entry.complete and self.is_complete
        if self.probability == 1:
            return Entry(entry.row, entry.names, is_complete, entry.uncertain)
        uncertain = tuple((name, self.probability) for name in entry.names if self.probability)
        return Entry(entry.row, (), is_complete, entry.uncertain + uncertain)


def infer_cue_columns(table: Table) -> Table:
    """Give the role `detection` to a column of cues such as heard and seen under any heading."""
    flag_columns = [
        column for role in ("present", "heard") for column in table.columns.get(role, ())
    ]
    for column in table.list_unassigned_columns() + flag_columns:
        cells = set(table.get_cells(column)) - {""}
        has_heard_and_seen = {"h", "s"} <= set(map(str.lower, cells))
        if all(map(is_cue, cells)) and (has_heard_and_seen or any(map(has_seen_word, cells))):
            table = table.set_role(column, "detection")
    return table


def read_qualifiers(table: Table, dialect: ChecklistDialect) -> list[RowQualifier]:
    """Return the qualifier of each row. Raises UserError if a value is ambiguous."""
    checked, complete, verified = (
        _read_answers(table, role) for role in ("checked", "complete", "verified")
    )
    if dialect.is_classifier_output and verified[:1] in ([None], []):
        verified, checked = [answer or Answer.BLANK for answer in checked], [None] * len(checked)
    qualifiers = []
    for is_checked, is_complete, answer, confidence, is_seen_only, correction in zip(
        checked,
        complete,
        verified,
        _read_confidences(table),
        _read_seen_only(table),
        table.get_role_cells("corrected"),
        strict=True,
    ):
        if answer is Answer.YES or correction:
            probability = 1.0
        elif answer is Answer.UNSURE or (confidence is None and answer is not None):
            probability = UNVERIFIED_PROBABILITY
        elif dialect.is_classifier_output:
            probability = min(confidence or 0, _MAX_CLASSIFIER_PROBABILITY)
        else:
            probability = 1.0 if confidence is None else confidence
        is_excluded = is_checked not in (None, Answer.YES) or answer is Answer.WRONG
        is_listed_complete = is_complete is Answer.YES or (
            dialect.complete_by_default and is_complete in (None, Answer.BLANK)
        )
        qualifiers.append(
            RowQualifier(
                is_excluded and not correction,
                # An uncertain name may stand for another bird, which is then not listed.
                is_listed_complete and probability == 1,
                min(probability, SEEN_PROBABILITY) if is_seen_only else probability,
                is_seen_only,
            )
        )
    return qualifiers


@lru_cache(maxsize=256)
def parse_answer(cell: str) -> Answer | None:
    """Parse a yes-or-no value; return None if `cell` is not one."""
    key = normalise_key(cell)
    for answer, pattern in _ANSWER_PATTERNS.items():
        if re.fullmatch(pattern, key):
            return answer
    if re.fullmatch(r"[2-9]|\d\d+|[hscp]", key):  # A rating or a code, and not a tick.
        return None
    answers = {PresenceState.PRESENT: Answer.YES, PresenceState.ABSENT: Answer.NO}
    return answers.get(state) if (state := parse_presence(cell)) is not None else None


def _read_answers(table: Table, role: str) -> Sequence[Answer | None]:
    """Return each row's answer under `role`; all None if there is no value in any row."""
    cells_by_column = {column: table.get_cells(column) for column in table.columns.get(role, ())}
    results: list[list[Answer]] = []
    for column, cells in cells_by_column.items():
        answers = {}
        for cell in dict.fromkeys(cells):
            if (answer := parse_answer(cell)) is None:
                remedy = _IGNORE_REMEDY.format(table.header[column])
                raise table.make_cell_error(column, cell, f"is not yes or no; correct it, {remedy}")
            answers[cell] = answer
        used_answers = set(answers.values())
        if used_answers <= {Answer.BLANK}:
            continue
        replacements = {}
        if used_answers == {Answer.YES, Answer.BLANK}:  # Only the positive rows are marked.
            replacements[Answer.BLANK] = Answer.NO
        elif role != "verified" and used_answers == {Answer.NO, Answer.BLANK}:
            replacements[Answer.BLANK] = Answer.YES
        elif role == "verified" and _CORRECTNESS_HEADING.search(
            normalise_heading(table.header[column])
        ):
            replacements[Answer.NO] = Answer.WRONG
        elif role == "verified" and Answer.BLANK in used_answers:
            replacements[Answer.NO] = Answer.UNSURE  # Blank is unreviewed, so this was reviewed.
        results.append([replacements.get(answers[cell], answers[cell]) for cell in cells])
    if len(results) < 2:
        return results[0] if results else [None] * len(table.rows)
    precedence = [Answer.WRONG, Answer.UNSURE, Answer.NO, Answer.YES, Answer.BLANK]
    return [min(answers, key=precedence.index) for answers in zip(*results, strict=True)]


def _read_confidences(table: Table) -> Sequence[float | None]:
    if (column := table.get_column("confidence")) is None:
        return [None] * len(table.rows)
    cells, heading = table.get_cells(column), table.header[column]
    remedy = _IGNORE_REMEDY.format(heading)
    cause = f"is not a confidence from 0 to 1 or a percentage; convert it, {remedy}"
    numbers: dict[str, float] = {}
    values: dict[str, float] = {}
    for cell in dict.fromkeys(cells):
        try:
            numbers[cell] = parse_number(cell.rstrip("% "), "," if "," in cell else ".")
        except ValueError:
            for pattern, value in _CONFIDENCE_WORDS.items():
                if re.fullmatch(pattern, normalise_key(cell)):
                    values[cell] = value
            if cell not in values and parse_answer(cell) is not Answer.BLANK:
                raise table.make_cell_error(column, cell, cause) from None
    is_percentage = "%" in heading or max(numbers.values(), default=0) > _MAX_RATING
    for cell, number in numbers.items():
        values[cell] = number / 100 if is_percentage or cell.endswith("%") else number
        if not 0 <= values[cell] <= 1:
            raise table.make_cell_error(column, cell, cause)
    return list(map(values.get, cells))


def _read_seen_only(table: Table) -> list[bool]:
    is_seen_only = [False] * len(table.rows)
    if "seen" in table.columns:
        seen, heard = (
            [state is PresenceState.PRESENT for state in read_presence_column(table, role)]
            for role in ("seen", "heard")
        )
        is_seen_only = [
            is_seen and not is_heard for is_seen, is_heard in zip(seen, heard, strict=True)
        ]
    for column in table.columns.get("detection", ()):
        cells, heading = table.get_cells(column), table.header[column]
        remedy = f"write heard or seen, {_IGNORE_REMEDY.format(heading)}"
        for cell in dict.fromkeys(cells):
            if not is_cue(cell):
                raise table.make_cell_error(column, cell, f"is not a detection type; {remedy}")
        if (seen_cells := find_seen_only(set(cells), heading)) is None:
            cell = next(cell for cell in cells if "s" in cell.lower())
            raise table.make_cell_error(column, cell, f"may mean seen or song; {remedy}")
        is_seen_only = [
            previous or cell in seen_cells
            for previous, cell in zip(is_seen_only, cells, strict=True)
        ]
    return is_seen_only
