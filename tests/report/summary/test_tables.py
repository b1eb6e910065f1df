"""The summary against a pandas computation from the CSVs, with one row per second of audio."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from astral import Observer
from astral.sun import sunrise

from birdmiml.ecology.findings import load_findings
from birdmiml.ecology.summary import SurveySummary
from birdmiml.report.summary.activity_figures import TimeAxis, draw_time_figure
from birdmiml.survey.results import Results
from birdmiml.workflow.export import export
from tests.support.results_factory import RecordingSpec, add_verdict, write_results_directory

SPECIES = ("$a^2$ <b>", "Mésange", "Wren")
SITES = {
    "paris": {"latitude": 48.9, "longitude": 2.3, "zone": "Europe/Paris"},
    "sydney": {"latitude": -33.9, "longitude": 151.2, "zone": "Australia/Sydney"},
}
STARTS = [
    ("paris", "2025-05-12 05:50:00+02:00"),
    ("sydney", "2025-05-12 06:10:30+10:00"),
    ("paris", "2025-05-12 23:45:00+02:00"),
    ("sydney", "2025-05-16 06:55:00+10:00"),
    ("paris", "2025-05-16 05:00:00+02:00"),
]
DURATION_S, SILENT_S = 1800, 100
OUT_OF_BAND_FILE, SILENT_FILE = "sydney/3.wav", "paris/4.wav"


@pytest.fixture(scope="module")
def results_directory(tmp_path_factory):
    """Two zones, days with no audio, a failed and a pending file, silence and a narrow band."""
    rng, recordings = np.random.default_rng(0), []
    for index, (site, start_time) in enumerate(STARTS):
        file = f"{site}/{index}.wav"
        names = SPECIES[:2] if file == OUT_OF_BAND_FILE else SPECIES[index % 2 :]
        starts_s = np.sort(rng.choice(np.arange(SILENT_S, DURATION_S - 1), 80, replace=False))
        calls = [(float(start_s), rng.choice(names), 0.7) for start_s in starts_s]
        present = {OUT_OF_BAND_FILE: (1, 1, -1), "paris/0.wav": (0, 1, 1)}.get(file, ())
        silent = (True,) * (SILENT_S // 10) if file == SILENT_FILE else ()
        recordings.append(
            RecordingSpec(file, calls, start_time, DURATION_S, present, silent, **SITES[site])
        )
    recordings += [
        RecordingSpec("lost/a.wav", start_time="2025-05-14 12:00+02:00", failed=True),
        RecordingSpec("lost/b.wav", start_time="2025-05-17 13:00+02:00", pending=True),
    ]
    directory = write_results_directory(tmp_path_factory.mktemp("summary"), recordings, SPECIES)
    for recording in recordings[1:3]:
        add_verdict(directory, recording.file, *recording.calls[5][:2])
        add_verdict(directory, recording.file, *recording.calls[9][:2], is_positive=False)
    export(directory, "summary")
    return directory


@pytest.fixture(scope="module")
def seconds(results_directory):
    """One row for each species and second of effort, with the events that start in it."""
    recordings, presence, events = (
        pd.read_csv(results_directory / f"{name}.csv")
        for name in ("recordings", "species", "events")
    )
    frames = []
    for recording in recordings[recordings.status == "ok"].itertuples():
        second = np.arange(SILENT_S * (recording.file == SILENT_FILE), DURATION_S)
        times = pd.Timestamp(recording.start_time) + pd.to_timedelta(second, "s")
        observer = Observer(recording.latitude, recording.longitude)
        sunrise_time = sunrise(observer, times[0].date(), times.tz)
        frame = {
            "file": recording.file,
            "site": recording.site,
            "second": second,
            "utc": times.tz_convert("UTC"),
            "hour": times.hour,
            "date": times.strftime("%Y-%m-%d"),
            "hours_from_sunrise": (times - sunrise_time).total_seconds() // 1800 / 2,
        }
        frames.append(pd.DataFrame(frame))
    events = events.assign(second=events.start_s.astype(int), n_events=1)
    events["n_verified"] = events.verdict.notna().astype(int)
    table = pd.concat(frames).merge(presence[["file", "species", "present"]].dropna())
    counts = events[["file", "species", "second", "n_events", "n_verified"]]
    table = table.merge(counts, how="left").fillna(0)
    assert table.n_events.sum() == len(events) > 300
    return table


def read_table(results_directory, name):
    return pd.read_csv(results_directory / "exports/summary" / f"{name}.csv")


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("species_by_site", "site"),
        ("activity_by_hour", "hour"),
        ("activity_by_day", "date"),
        ("activity_by_sunrise", "hours_from_sunrise"),
    ],
)
def test_activity_table_agrees_with_pandas(results_directory, seconds, name, key):
    table = read_table(results_directory, name).set_index(["species", key])
    groups = seconds.groupby(["species", key])
    expected = groups[["n_events", "n_verified"]].sum().assign(effort_hours=groups.size() / 3600)
    expected["n_unverified"] = expected.n_events - expected.n_verified
    expected["events_per_hour"] = expected.n_events / expected.effort_hours
    expected["verified_per_hour"] = expected.n_verified / expected.effort_hours
    actual = table.loc[table.effort_hours > 0, expected.columns].sort_index()
    # Sunrise falls between two seconds.
    tolerance = 0.01 if key == "hours_from_sunrise" else 1e-5
    pd.testing.assert_frame_equal(
        actual, expected, check_dtype=False, check_index_type=False, rtol=tolerance
    )
    without_effort = table.loc[table.effort_hours == 0, expected.columns.drop("effort_hours")]
    assert len(without_effort) and without_effort.isna().all(axis=None)


def test_site_table_counts_recordings_as_species_csv_does(results_directory, seconds):
    table = read_table(results_directory, "species_by_site").set_index(["species", "site"]).dropna()
    groups = seconds.drop_duplicates(["file", "species"]).groupby(["species", "site"]).present
    assert table.n_recordings.to_dict() == groups.size().to_dict()
    assert table.n_recordings_present.to_dict() == groups.sum().to_dict()


def test_day_table_lists_every_day_of_the_survey(results_directory):
    dates = read_table(results_directory, "activity_by_day").date.unique()
    assert dates.tolist() == [f"2025-05-{day}" for day in range(12, 18)]


def test_date_table_agrees_with_pandas(results_directory, seconds):
    table = read_table(results_directory, "first_last_dates").set_index("species")
    for infix, column in (("", "n_events"), ("verified_", "n_verified")):
        dates = seconds[seconds[column] * seconds.present > 0].groupby("species").date
        actual = table[[f"first_{infix}date", f"last_{infix}date", f"n_{infix}days"]].dropna()
        expected = dates.agg(["min", "max", "nunique"])
        assert actual.reset_index().values.tolist() == expected.reset_index().values.tolist()


@pytest.mark.parametrize("site", [None, *SITES])
def test_accumulation_table_agrees_with_pandas(results_directory, seconds, site):
    table = read_table(results_directory, "species_accumulation")
    table = table[table.site == site] if site else table[table.scope == "survey"]
    seconds = seconds[seconds.site == site] if site else seconds
    effort_hours = (seconds.utc.rank(method="dense") - 1) / 3600
    for count_column, event_column in (
        ("n_species", "n_events"),
        ("n_verified_species", "n_verified"),
    ):
        expected = (
            effort_hours[seconds[event_column] * seconds.present > 0].groupby(seconds.species).min()
        )
        actual = table.effort_hours.repeat(table[count_column].diff().fillna(0))
        assert actual.tolist() == pytest.approx(sorted(expected), rel=1e-5)
    assert table.effort_hours.max() == pytest.approx(seconds.utc.nunique() / 3600, rel=1e-5)


def test_figure_bars_are_the_rates_of_the_table(results_directory):
    table = read_table(results_directory, "activity_by_hour").query("species == 'Wren'").fillna(0)
    with Results(results_directory) as results:
        activity = SurveySummary(load_findings(results)).by_hour
    (axes,) = draw_time_figure(activity, [2], ["Wren"], TimeAxis("Hour", {})).axes
    no_effort, all_rates, verified_rates = (patch.get_data().values for patch in axes.patches)
    assert (no_effort > 0).tolist() == (table.effort_hours == 0).tolist()
    assert all_rates == pytest.approx(table.events_per_hour, rel=1e-5)
    assert verified_rates == pytest.approx(table.verified_per_hour, rel=1e-5)


def test_every_table_has_figures_in_which_names_are_text(results_directory):
    directory = results_directory / "exports/summary"
    stems = [
        {path.stem for path in directory.glob(f"*.{suffix}")} for suffix in ("csv", "png", "svg")
    ]
    assert len(stems[0]) == 6 and stems[0] == stems[1] == stems[2]
    svg = ElementTree.parse(directory / "species_by_site.svg")
    assert set(SPECIES) <= {element.text for element in svg.iterfind(".//{*}text")}
