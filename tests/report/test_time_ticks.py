from datetime import date, timedelta

import numpy as np
import pytest

from birdmiml.report.time_ticks import get_day_ticks


@pytest.mark.parametrize("day_count", [1, 3, 20, 200])
def test_day_ticks_with_years_are_a_quarter_of_the_axis_apart(day_count):
    first_days = date(2019, 4, 1), date(2023, 5, 1)
    days = [first + timedelta(offset) for first in first_days for offset in range(day_count)]
    ticks = get_day_ticks(days)
    assert ticks[0.5] == "1 Apr 2019"
    assert np.diff(list(ticks)).min() >= len(days) / 4
