import os
import pickle
import threading

import pytest

from forewarn.base import filesystem, read_set
from forewarn.base.cache_file import read_cache_file, write_cache_file
from forewarn.base.filesystem import list_directory, read_metadata
from forewarn.base.read_set import (
    ReadValidator,
    get_open_text,
    ignore_reads,
    record_reads,
    replay_reads,
)


@pytest.fixture(params=["recent", "settled"])
def file_age(request, monkeypatch):
    """Make every file count as just written, or none."""
    granularity = 10**18 if request.param == "recent" else 0
    monkeypatch.setattr(read_set, "_FINE_GRANULARITY_NS", granularity)
    monkeypatch.setattr(read_set, "_COARSE_GRANULARITY_NS", granularity)
    return request.param


def record_call(function, *arguments, **keywords):
    with record_reads() as reads:
        function(*arguments, **keywords)
    assert reads.is_current()
    return reads


@pytest.mark.parametrize("reader", [read_metadata, filesystem.fingerprint_file])
def test_write_creation_and_deletion_invalidate_a_read(tmp_path, file_age, reader):
    path = tmp_path / "a.py"
    for change in (lambda: path.write_text("1"), lambda: path.write_text("22"), path.unlink):
        reads = record_call(reader, path)
        change()
        assert not reads.is_current()


@pytest.mark.parametrize("file_age", ["recent"], indirect=True)
def test_write_that_keeps_size_and_timestamps_is_detected(tmp_path, file_age, monkeypatch):
    monkeypatch.setattr(read_set, "format_status", lambda _: "constant")
    (path := tmp_path / "a.py").write_text("1")
    reads = record_call(read_metadata, path)
    path.write_text("2")
    assert not reads.is_current()


def test_write_during_the_computation_invalidates_it(tmp_path, file_age):
    (path := tmp_path / "a.py").write_text("1")
    with record_reads() as reads:
        read_metadata(path)
        path.write_text("22")
        read_metadata(path)
    assert not reads.is_current()


@pytest.mark.parametrize("reader", [read_metadata, filesystem.resolve_links])
def test_retargeted_link_invalidates_a_read(tmp_path, file_age, reader):
    for name in "ab":
        (tmp_path / name).write_text(name)
    (link := tmp_path / "link").symlink_to("a")
    reads = record_call(reader, link)
    link.unlink()
    link.symlink_to("b")
    assert not reads.is_current()


def test_probe_depends_on_the_type_only(tmp_path, file_age):
    (path := tmp_path / "a").write_text("1")
    reads = record_call(filesystem.is_file, path)
    path.write_text("22")
    assert reads.is_current()
    path.unlink()
    path.mkdir()
    assert not reads.is_current()


@pytest.mark.parametrize("file_age", ["recent"], indirect=True)
def test_listing_depends_on_the_selected_names_only(tmp_path, file_age):
    all_names = record_call(list_directory, tmp_path)
    selected = record_call(list_directory, tmp_path, stem="model", suffixes=(".py",))
    (tmp_path / "__pycache__").mkdir()
    assert all_names.is_current()
    for name in ("model.pt", "other.py"):
        (tmp_path / name).touch()
    assert (all_names.is_current(), selected.is_current()) == (False, True)
    (tmp_path / "model").mkdir()
    assert not selected.is_current()


def test_opening_editing_and_closing_a_buffer_invalidate_a_read():
    closed = record_call(get_open_text, {}, "a.py")
    assert not closed.is_current({"a.py": ""})
    with record_reads() as opened:
        assert get_open_text({"a.py": "1"}, "a.py") == "1"
    assert opened.is_current({"a.py": "1", "b.py": "2"})
    assert not opened.is_current({"a.py": "2"})
    assert not opened.is_current({})


def test_nested_and_replayed_reads_reach_the_enclosing_set(tmp_path):
    nested, replayed, ignored, other_thread = (str(tmp_path / name) for name in "abcd")
    stored = record_call(read_metadata, replayed)
    write_cache_file(tmp_path / "cache", "key", b"payload")
    with record_reads() as outer:
        inner = record_call(read_metadata, nested)
        replay_reads(stored)
        with ignore_reads():
            record_call(read_metadata, ignored)
        assert read_cache_file(tmp_path / "cache", "key") == b"payload"
        thread = threading.Thread(target=read_metadata, args=[other_thread])
        thread.start()
        thread.join()
    assert inner.list_paths() == {nested}
    assert pickle.loads(pickle.dumps(outer)).list_paths() == {nested, replayed}


@pytest.mark.parametrize("file_age", ["settled"], indirect=True)
def test_validator_examines_each_path_once(tmp_path, file_age, monkeypatch):
    (path := tmp_path / "a.py").write_text("1")
    read_sets = [record_call(read_metadata, path) for _ in range(5)]
    examined = []
    monkeypatch.setattr(read_set, "read_status", lambda p: examined.append(p) or os.stat(p))
    assert all(map(ReadValidator().is_current, read_sets))
    assert examined == [str(path)]
