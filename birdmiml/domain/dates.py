"""Conventions for dates in input tables."""

from enum import StrEnum


class DateOrder(StrEnum):
    """Order of day and month in an all-numeric date such as 03/04/2025."""

    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
