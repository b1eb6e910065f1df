from types import SimpleNamespace

import pytest

from birdmiml import UserError
from birdmiml.extraction.extractor import build_extractor
from birdmiml.training.pipeline import build_model_config


def test_extractor_uses_channel_of_config_unless_overridden():
    config = build_model_config(None, None, channel=2)
    channels = [build_extractor(config, channel, None).channel for channel in (None, 1, 0)]
    assert channels == [2, 1, None]


def test_extractor_accepts_only_the_network_of_config(tmp_path):
    network_path, other_path = tmp_path / "right.tflite", tmp_path / "wrong.tflite"
    for path in (network_path, other_path):
        path.write_bytes(path.name.encode())
    config = build_model_config(None, network_path)
    for path in (network_path, None):
        assert build_extractor(config, None, path).network_path == network_path
    network_path.unlink()
    for path in (None, other_path):
        with pytest.raises(UserError, match=r"right\.tflite"):
            build_extractor(config, None, path)


def test_build_model_config_inherits_options_and_keeps_budget_only_for_boost():
    base_config = build_model_config(None, None, method="boost", budget=5, channel=2, seed=7)
    base_model = SimpleNamespace(config=base_config)
    assert build_model_config(base_model, None) == base_config
    config = build_model_config(base_model, None, method="refined", channel=0, seed=0)
    assert (config.method, config.budget, config.channel, config.seed) == ("refined", None, 0, 0)
