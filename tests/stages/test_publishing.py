import shutil

import pytest

from ipd_tmle.config.load import parse_settings
from ipd_tmle.errors import InputError
from ipd_tmle.stages import steps
from ipd_tmle.stages.files import sha256
from ipd_tmle.stages.layout import Layout
from ipd_tmle.stages.ownership import check_folder, read_records
from ipd_tmle.stages.publishing import Publication

KEPT, DROPPED = "figures/heat-map.svg", "figures/pairs.svg"


def publish(layout, key, files):
    publication = Publication(layout, "report", {}, {"report": key}, {"inputs": []}, [])
    publication.publish(lambda folder: steps.write_files(folder, (files, {"fallbacks": []})))


def figures(layout):
    return {path.name: path.read_bytes() for path in (layout.root / "figures").iterdir()}


@pytest.fixture
def layout(tmp_path):
    publish(Layout(tmp_path), "old", {KEPT: b"old", DROPPED: b"old"})
    return Layout(tmp_path)


def test_a_part_replaces_its_own_files_and_no_others(layout):
    (layout.root / "figures" / "users own.svg").write_bytes(b"theirs")
    publish(layout, "new", {KEPT: b"new"})
    assert figures(layout) == {"heat-map.svg": b"new", "users own.svg": b"theirs"}
    assert read_records(layout)["report"].key == "new"


def test_a_part_that_fails_to_be_written_changes_nothing(layout):
    with pytest.raises(TypeError):
        publish(layout, "new", {KEPT: b"new", DROPPED: None})
    assert set(figures(layout).values()) == {b"old"}
    assert read_records(layout)["report"].key == "old"


def test_a_part_that_is_interrupted_is_neither_old_nor_new_but_is_still_the_workflows(layout, monkeypatch):
    def move_one(source, target):
        if target.name == "pairs.svg":
            raise KeyboardInterrupt
        source.replace(target)

    monkeypatch.setattr(shutil, "move", move_one)
    with pytest.raises(KeyboardInterrupt):
        publish(layout, "new", {KEPT: b"new", DROPPED: b"new"})
    assert set(figures(layout).values()) == {b"old", b"new"}
    assert read_records(layout)["report"].key is None
    check_folder(layout, [])


def test_a_record_cannot_lead_to_a_file_of_the_users(layout):
    (layout.root / "notes.txt").write_text("mine")
    (layout.published / "regimens.json").write_text('{"files": ["notes.txt"]}')
    publish(layout, "new", {KEPT: b"new"})
    assert (layout.root / "notes.txt").read_text() == "mine"


def test_a_file_that_changed_since_it_was_hashed_is_not_cached(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("study,cured,A\nS1,1,0\n")
    options = parse_settings({"study": "study", "outcome": "cured", "drugs": ["A"]}).read_options()
    hashes = {path: sha256(path)}
    assert steps.read(path, hashes, options)
    path.write_text("study,cured,A\nS1,0,0\n")
    with pytest.raises(InputError, match="changed while"):
        steps.read(path, hashes, options)
