"""`--embedder birdnet`, with the `birdnet` package pointed at a local server."""

import hashlib
import io
import tempfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import pytest

from birdmiml.errors import UserError
from birdmiml.pretrained import download, registry
from birdmiml.pretrained.ranges import locate_range_model
from tests.support.fixtures import CapturingProgress

WEIGHTS = b"weights" * 1000


class ArchiveHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.archive)))
        self.end_headers()
        self.wfile.write(self.server.archive[: self.server.max_bytes])

    def log_message(self, *_):
        pass


def build_archive(weights):
    from birdnet.acoustic.models.v2_4.model import AcousticDownloaderBaseV2_4

    stream = io.BytesIO()
    with ZipFile(stream, "w") as archive:
        for name in ("audio-model.tflite", "meta-model.tflite"):
            archive.writestr(name, weights)
        for language in AcousticDownloaderBaseV2_4.AVAILABLE_LANGUAGES:
            archive.writestr(f"labels/{language}.txt", "Parus major_Great Tit\n")
    return stream.getvalue()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The server of both archives. Every file that the package writes is under `tmp_path`."""
    monkeypatch.setenv("BIRDNET_APP_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    pytest.importorskip("birdnet")
    from birdnet.acoustic.models.v2_4.tf import models
    from birdnet.geo.models.v2_4.tf import GeoTFDownloaderV2_4

    monkeypatch.setattr("birdnet.utils.local_data.APP_DIR", tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(registry, "V2_4_DIGEST", hashlib.sha256(WEIGHTS).hexdigest())
    with HTTPServer(("127.0.0.1", 0), ArchiveHandler) as server:
        server.archive, server.max_bytes = build_archive(WEIGHTS), None
        server.status, server.request_count = 200, 0
        changes = {
            "dl_url": f"http://127.0.0.1:{server.server_port}/model.zip",
            "dl_size": len(server.archive),
            "file_size": len(WEIGHTS),
        }
        monkeypatch.setitem(models, "fp32", replace(models["fp32"], **changes))
        geo_info = replace(GeoTFDownloaderV2_4._model_info, **changes)
        monkeypatch.setattr(GeoTFDownloaderV2_4, "_model_info", geo_info)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_birdnet_is_downloaded_and_announced_once(server):
    assert not download.is_downloaded()
    progress = CapturingProgress()
    paths = [registry.locate_network("birdnet", progress) for _ in range(2)]
    assert paths[1].read_bytes() == WEIGHTS and download.is_downloaded()
    assert server.request_count == 1
    assert progress.text.count("77 MB") == progress.text.count("non-commercial") == 1


def test_range_model_is_downloaded_on_first_use(server):
    progress = CapturingProgress()
    network_path = registry.locate_network("birdnet", progress)
    assert not download.is_downloaded("geo")
    paths = [locate_range_model(network_path, progress) for _ in range(2)]
    assert paths[1].read_bytes() == WEIGHTS
    assert server.request_count == 2 and progress.text.count("46 MB") == 1


def test_damaged_copy_is_downloaded_again(server):
    registry.locate_network("birdnet").write_bytes(WEIGHTS[::-1])
    assert registry.locate_network("birdnet").read_bytes() == WEIGHTS


def test_model_uses_downloaded_copy_but_never_starts_a_download(server, monkeypatch, tmp_path):
    monkeypatch.setenv("BIRDMIML_CACHE", str(tmp_path / "cache"))
    with pytest.raises(UserError, match="Pass --embedder birdnet"):
        registry.resolve_network_path("BirdNET 2.4", registry.V2_4_DIGEST, None)
    assert server.request_count == 0
    expected_path = registry.locate_network("birdnet")
    assert registry.resolve_network_path("BirdNET 2.4", registry.V2_4_DIGEST, None) == expected_path


@pytest.mark.parametrize("failure", ["offline", "not found", "partial", "not a zip", "digest"])
def test_failed_download_leaves_no_file_and_names_the_file_option(server, tmp_path, failure):
    if failure == "offline":
        server.shutdown()
        server.server_close()
    server.status = 404 if failure == "not found" else 200
    server.max_bytes = 2000 if failure == "partial" else None
    archives = {"not a zip": bytes(len(server.archive)), "digest": build_archive(WEIGHTS[::-1])}
    server.archive = archives.get(failure, server.archive)
    with pytest.raises(UserError, match="--embedder FILE"):
        registry.locate_network("birdnet")
    assert not download.is_downloaded() and server.request_count <= 1
    assert [
        path for path in tmp_path.rglob("*.*") if path.is_file() and path.suffix != ".txt"
    ] == []


def test_missing_extra_is_reported(monkeypatch):
    monkeypatch.setattr(download, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"pip install .*\[embedder\]"):
        registry.locate_network("birdnet")
