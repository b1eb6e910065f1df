"""Row operations for dataclasses whose fields are equal-length columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class ColumnTable:
    """Base class for a frozen dataclass in which each field is an array or a nested table."""

    def __len__(self) -> int:
        return len(getattr(self, _list_column_names(type(self))[0]))

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        """Select `rows` (a slice, an index array or a boolean mask) from every column."""
        return type(self)(*(getattr(self, name)[rows] for name in _list_column_names(type(self))))

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        """Join the rows of one or more `tables`, in order."""
        if not tables:
            raise ValueError(f"tables must contain at least one {cls.__name__}, got none")
        names = _list_column_names(cls)
        return cls(*(_join_column([getattr(table, name) for table in tables]) for name in names))


_list_column_names: Callable[[Any], tuple[str, ...]] = cache(
    lambda table_type: tuple(column.name for column in fields(table_type))
)


def _join_column(segments: list[Any]) -> Any:
    if isinstance(segments[0], ColumnTable):
        return segments[0].concatenate(segments)
    return np.concatenate(segments)
