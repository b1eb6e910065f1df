import pytest

from birdmiml.errors import UserError
from birdmiml.pretrained.registry import compute_network_digest, resolve_network_path


@pytest.fixture
def network_path(tmp_path, monkeypatch):
    monkeypatch.setenv("BIRDMIML_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "network.tflite"
    path.write_bytes(b"weights")
    return path


def test_resolve_network_path_reuses_recorded_location(network_path):
    identity = network_path.name, compute_network_digest(network_path)
    with pytest.raises(UserError, match=r"requires the network network\.tflite"):
        resolve_network_path(*identity, None)
    assert resolve_network_path(*identity, network_path) == network_path
    assert resolve_network_path(*identity, None) == network_path


def test_resolve_network_path_rejects_modified_file(network_path):
    identity = network_path.name, compute_network_digest(network_path)
    resolve_network_path(*identity, network_path)
    network_path.write_bytes(b"other weights")
    with pytest.raises(UserError, match="requires the network"):
        resolve_network_path(*identity, None)
    with pytest.raises(UserError, match="digests differ"):
        resolve_network_path(*identity, network_path)


def test_resolve_network_path_rejects_path_for_model_without_network(network_path):
    assert resolve_network_path("", "", None) is None
    with pytest.raises(UserError, match="trained without --embedder"):
        resolve_network_path("", "", network_path)
