import pytest

from birdmiml.review.candidates import ReviewCandidates
from birdmiml.review.queues import QUEUE_NAMES, ReviewQueues
from birdmiml.survey.results import Results
from tests.support.review_factory import N_FILES, get_file_name, write_results


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with Results(write_results(tmp_path_factory.mktemp("queues"))) as results:
        yield results


def select_items(results, queue_name, label=None, reviewed_ids=()):
    return ReviewQueues(results).select_items(results, queue_name, label, reviewed_ids)


def get_syllable_ids(review_items):
    return {item.syllable_row.id for item in review_items}


def test_page_candidates_are_grouped_into_songs_by_label_frequency_and_time(results):
    rows = results.database.query_syllables_between(get_file_name(0), 0, 10)
    assert ReviewCandidates.from_rows(rows).group_songs().tolist() == [0, 0, 2, 0, 1]


def test_doubtful_queue_selects_one_item_per_song_and_alternates_recordings(results):
    items = select_items(results, "doubtful")
    files = [item.syllable_row.file for item in items]
    assert len(items) == 3 * N_FILES
    assert (files[0], items[0].label) == (get_file_name(0), 0)
    assert len(set(files[:5])) == 5
    assert files[-1] == get_file_name(N_FILES - 1)


def test_best_queue_starts_with_every_species_at_every_site(results):
    actual = {(item.label, item.syllable_row.file) for item in select_items(results, "best")[:4]}
    assert actual == {(label, get_file_name(index)) for label in (0, 1) for index in (10, 11)}


def test_sample_queue_starts_with_every_score_bin(results):
    assert {int(item.score * 5) for item in select_items(results, "sample", 0)[:3]} == {2, 3, 4}


def test_checklist_queue_includes_unlisted_and_undetected_species(results):
    items = select_items(results, "checklist")
    actual = [(item.syllable_row.file, item.label, item.reason[:6]) for item in items]
    assert actual == [(get_file_name(0), 1, "Found,"), (get_file_name(0), 2, "Listed")]
    assert [item.label for item in select_items(results, "checklist", 2)] == [2]


@pytest.mark.parametrize("queue_name", QUEUE_NAMES)
def test_queue_excludes_reviewed_syllables(results, queue_name):
    reviewed_ids = get_syllable_ids(select_items(results, queue_name)[:3])
    assert reviewed_ids
    remaining_items = select_items(results, queue_name, reviewed_ids=reviewed_ids)
    assert not reviewed_ids & get_syllable_ids(remaining_items)


def test_queue_with_small_pool_resamples_until_every_syllable_is_selected(results, monkeypatch):
    monkeypatch.setattr("birdmiml.review.queues.LABEL_POOL_SIZE_RANGE", (5, 5))
    queues, reviewed_ids = ReviewQueues(results), set()
    assert len(queues.pools[0]) < 10
    while items := queues.select_items(results, "grid", 0, reviewed_ids):
        reviewed_ids |= get_syllable_ids(items)
    assert len(reviewed_ids) == 4 * N_FILES
