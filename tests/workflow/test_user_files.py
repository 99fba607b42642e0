"""A run changes no file that it did not write, and keeps the patients' data to itself."""

import json
import shutil
import stat
import subprocess

import pytest

from ipd_tmle.cli import main
from ipd_tmle.stages.layout import Layout
from ipd_tmle.stages.ownership import make_private


@pytest.fixture
def check(monkeypatch, capsys):
    """What `ipd-tmle check` refuses in a project, or nothing."""

    def refusal(project):
        monkeypatch.chdir(project.folder)
        status = main(["check", "--configfile", "my config.yaml"])
        return capsys.readouterr().err if status else ""

    return refusal


def put(path, text="my own"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and ".snakemake" not in path.parts]
    return {path: path.read_bytes() for path in files}


def test_the_input_and_the_users_files_stop_check_and_the_run(fresh, check):
    own = ["report.html", "provenance.json", "tables/results.xlsx", "tables/flow.csv", "figures/pairs.png"]
    for name in [*own, "tables/mine.csv", "figures/mine.png"]:
        put(fresh.folder / name)
    shutil.move(fresh.folder / "my data" / "most.csv", fresh.folder / "tables" / "characteristics.csv")
    fresh.configure(results=".", data=["tables/characteristics.csv", "my data/last.csv"])
    before = contents(fresh.folder)

    runs = [fresh.attempt(), fresh.attempt("--delete-all-output")]
    for message in (check(fresh), *(run.output for run in runs)):
        assert all(f"{name}, which ipd-tmle did not write" in message for name in own)
        assert "replace the input tables/characteristics.csv" in message
        assert "mine." not in message
        assert "Traceback" not in message
    assert all(run.code for run in runs)
    assert contents(fresh.folder) == before


def test_an_input_under_private_or_a_private_folder_of_the_users(fresh, check):
    put(fresh.results / "private" / "notes.txt")
    assert "take over the folder my results/private" in check(fresh)
    shutil.move(fresh.folder / "my data", fresh.results / "private" / "cache")
    fresh.configure(data="my results/private/cache/*.csv")
    assert "The input my results/private/cache/last.csv is in my results/private" in check(fresh)


def test_links_lead_to_no_file_of_the_users(fresh, check):
    fresh.results.mkdir()
    (fresh.results / "report.html").symlink_to("nowhere")
    (fresh.results / "tables").symlink_to(fresh.folder / "my data")
    (fresh.folder / "my data" / "last.csv").rename(fresh.folder / "my data" / "regimens.csv")
    assert "report.html, which is a link" in check(fresh)
    assert "replace the input my data/regimens.csv" in check(fresh)


def test_a_result_that_the_user_edited_is_theirs(finished, check):
    assert not check(finished)
    with (finished.results / "tables" / "regimens.csv").open("a") as table:
        table.write("my remark\n")
    assert "regimens.csv, which has been changed since" in check(finished)


def test_every_file_of_a_run_is_known_beforehand(finished_once):
    files = {path.relative_to(finished_once.results) for path in contents(finished_once.results)}
    shared = {path.as_posix() for path in files if path.parts[0] != "private"}
    assert shared == set(Layout(finished_once.results).shared_files())


@pytest.mark.parametrize("copied", ["whole", "shareable"])
def test_a_folder_of_the_first_release_is_updated_in_place_and_closed(finished, check, copied):
    private = finished.results / "private"
    for path in private.glob("published/*.json"):
        path.write_text(
            json.dumps({"identity": "0" * 16, "files": list(json.loads(path.read_text())["files"])})
        )
    (private / ".gitignore").unlink()
    private.chmod(0o755)
    if copied == "shareable":
        shutil.rmtree(private)
    put(finished.results / "tables" / "sensitivity.csv")
    assert check(finished).count("did not write") == 1
    (finished.results / "tables" / "sensitivity.csv").unlink()

    finished.configure(propensity_bound=0.3)
    finished.run("modification")
    finished.assert_as_from_scratch()
    assert (private / "outdated" / "report.html").exists()
    assert not list(finished.results.glob("figures/*"))
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    subprocess.run(["git", "init", "--quiet"], cwd=finished.folder, check=True)
    staged = subprocess.check_output(["git", "add", "--dry-run", "."], cwd=finished.results, text=True)
    assert "tables/average_effects.csv" in staged
    assert "private" not in staged


def test_the_group_of_a_setgid_folder_keeps_its_access(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private").chmod(0o2775)
    make_private(Layout(tmp_path))
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o2770


def test_the_example_replaces_no_data_file(fresh):
    put(fresh.folder / "data" / "example.csv")
    fresh.configure(data="data/example.csv")
    fresh.attempt()
    assert (fresh.folder / "data" / "example.csv").read_text() == "my own"
