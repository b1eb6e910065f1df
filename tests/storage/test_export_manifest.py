from birdmiml.storage.export_manifest import ExportManifest, find_export_directory


def export_files(directory, contents):
    manifest = ExportManifest(directory)
    for name, content in contents.items():
        with manifest.open_output(name) as temporary_path:
            temporary_path.write_bytes(content)
    manifest.delete_stale_files()
    return manifest


def test_manifest_digest_equals_released_value(tmp_path):
    export_files(tmp_path, {"a/b.txt": b"text"})
    manifest_text = (tmp_path / ".written").read_text(encoding="utf-8")
    assert manifest_text == "9b1544c71c533ab653bf0460d8da6bcb\n"


def test_second_export_skips_edited_file_and_deletes_stale_file(tmp_path):
    export_files(tmp_path, {"edited.txt": b"old", "stale.txt": b"old"})
    (tmp_path / "edited.txt").write_bytes(b"edit")
    manifest = export_files(tmp_path, {"edited.txt": b"new"})
    assert manifest.skipped_paths == [tmp_path / "edited.txt"]
    assert (tmp_path / "edited.txt").read_bytes() == b"edit"
    assert not (tmp_path / "stale.txt").exists()


def test_find_export_directory_returns_ancestor_with_manifest(tmp_path):
    export_directory = tmp_path / "raven"
    export_files(export_directory, {"a/b.txt": b"text"})
    assert find_export_directory(export_directory / "a" / "b.txt") == export_directory
    assert find_export_directory(tmp_path / "other.txt") is None
