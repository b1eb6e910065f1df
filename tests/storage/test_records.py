from dataclasses import fields

import pytest

from birdmiml.audio.settings import FrontEndConfig
from birdmiml.domain.result_rows import SpeciesOccurrence, StoredRecording, SyllableRow
from birdmiml.domain.verdicts import Verdict
from birdmiml.model.config import ModelConfig
from birdmiml.storage import front_end_fields, records, rows, verdict_schema

FIELD_MAPS = {
    FrontEndConfig: front_end_fields.FRONT_END_FIELDS,
    ModelConfig: records.MODEL_CONFIG_FIELDS,
    Verdict: verdict_schema.VERDICT_COLUMNS,
    StoredRecording: rows.RECORDING_COLUMNS,
    **{spec.record_type: spec.field_map for spec in records.list_record_specs()},
}


@pytest.mark.parametrize("record_type", FIELD_MAPS)
def test_field_map_covers_every_attribute_once(record_type):
    assert sorted(FIELD_MAPS[record_type].values()) == sorted(
        field.name for field in fields(record_type)
    )


def test_record_specs_have_unique_tags_and_types():
    specs = records.list_record_specs()
    assert len({spec.tag for spec in specs}) == len(specs)
    assert len({spec.record_type for spec in specs}) == len(specs)


def test_positional_columns_are_in_row_field_order():
    assert SyllableRow._fields[3:] == rows.SYLLABLE_COLUMNS
    renamed_columns = {"best_syllable": "best_syllable_id"}
    attributes = tuple(renamed_columns.get(column, column) for column in rows.OCCURRENCE_COLUMNS)
    assert SpeciesOccurrence._fields[1:] == attributes
