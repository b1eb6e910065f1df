"""Tick positions and labels for an axis of consecutive bins. Bin i spans positions i to i + 1."""

import math
from collections.abc import Sequence
from datetime import date

# Not `strftime`, whose month names depend on the locale.
MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MAX_DAY_TICKS = 8


def format_date(day: date) -> str:
    return f"{day.day} {MONTH_NAMES[day.month - 1]} {day.year}"


def format_date_range(first_day: date, last_day: date) -> str:
    if first_day == last_day:
        return format_date(first_day)
    first_text = format_date(first_day).removesuffix(f" {last_day.year}")
    return f"{first_text} to {format_date(last_day)}"


def get_hour_ticks() -> dict[float, str]:
    return {hour: f"{hour:02}:00" for hour in range(0, 25, 3)}


def get_day_ticks(days: Sequence[date]) -> dict[float, str]:
    """Label the centres of evenly spaced `days`, or for many days the first of each month."""
    is_one_year = days[0].year == days[-1].year
    # A label with a year is wider, and an omitted gap can put two months close together.
    min_step = math.ceil(len(days) / (_MAX_DAY_TICKS if is_one_year else _MAX_DAY_TICKS // 2))
    candidates = [index for index, day in enumerate(days) if day.day == 1]
    if len(candidates) < 4:
        candidates = list(range(len(days)))
        min_step = 7 * math.ceil(min_step / 7) if min_step > 3 else min_step
    indices = candidates[:1]
    for index in candidates:
        if index - indices[-1] >= min_step:
            indices.append(index)
    suffix = f" {days[0].year}" if is_one_year else ""
    return {index + 0.5: format_date(days[index]).removesuffix(suffix) for index in indices}


def get_sunrise_ticks(start_hours: Sequence[float]) -> dict[float, str]:
    """Label the bin edges at round numbers of hours from sunrise."""
    bin_hours = start_hours[1] - start_hours[0] if len(start_hours) > 1 else 0.5
    step_hours = bin_hours if len(start_hours) <= 10 else 1 if len(start_hours) <= 24 else 2
    return {
        index: f"{hours:+g}".replace("-", "\N{MINUS SIGN}") if hours else "Sunrise"
        for index, hours in enumerate([*start_hours, start_hours[-1] + bin_hours])
        if hours % step_hours == 0
    }
