import json
from pathlib import Path

import pandas as pd
import pytest

import ipd_tmle
from ipd_tmle.commands.compare import main
from ipd_tmle.config.load import parse_settings
from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.disclosure.files import table_files
from ipd_tmle.errors import InputError
from ipd_tmle.intake.build import from_table
from ipd_tmle.stages.shared import shared_provenance

HEADER = "drug,term,estimate,std_error,ci_low,ci_high,significant\n"


def folder(path, rows, studies, **settings):
    (path / "tables").mkdir(parents=True)
    (path / "tables" / "effect_modification.csv").write_text(HEADER + "\n".join(rows))
    provenance = {
        "inputs": [{"path": f"{name}.csv", "sha256": str(size)} for name, size in studies.items()],
        "settings": {"results": path.name} | settings,
        "studies": studies,
        "patients": sum(studies.values()),
    }
    (path / "provenance.json").write_text(json.dumps(provenance))
    return path


def test_an_update(tmp_path, capsys):
    still = "NA,01,0.3,0.1,0.1,0.5,True"
    old_rows = [still, "'=1+1,hiv,0.1,0.02,0.06,0.14,True", "A,age,,,,,False", "A,male,0.2,0.05,0.1,0.3,True"]
    new_rows = [still, "'=1+1,hiv,0.05,0.04,-0.03,0.13,False", "A,age,0.2,0.05,0.1,0.3,True"]
    new_rows += ["A,male,-0.2,0.05,-0.3,-0.1,True"]
    old = folder(tmp_path / "old", old_rows, {"Peru": 50, "Chad": 20}, drugs={"A": {"label": "a"}})
    new = folder(tmp_path / "new", new_rows, {"Peru": 60, "Laos": 30}, drugs={"A": {"label": "b"}})
    main(old, new)
    sections = {part.splitlines()[0]: part for part in capsys.readouterr().out.strip().split("\n\n")}

    moves = sections["Estimates in effect_modification"].splitlines()[1:]
    assert [line.split(":")[0].strip() for line in moves] == ["A / age", "A / male", "=1+1 / hiv"]
    assert moves[0].endswith("not estimable -> +0.2000 (+0.1000 to +0.3000)")
    assert moves[2].endswith("moved -2.50 standard errors")
    assert sections["Settings"] == "Settings\n  drugs.A.label: a -> b"
    for fact in ("Chad, patients: 20 (removed)", "Laos, patients: 30 (added)", "50 -> 60", "70 -> 90"):
        assert fact in sections["Data"]
    for fact in ("NA / 01: kept", "=1+1 / hiv: lost", "A / age: new", "A / male: reversed"):
        assert fact in sections["Discoveries"]


@pytest.mark.parametrize(
    ("settings", "differ"),
    [({}, True), ({"population": "everyone"}, False), ({"method": "published"}, False)],
)
def test_a_change_of_population_is_said(tmp_path, capsys, settings, differ):
    old, new = folder(tmp_path / "old", [], {}), folder(tmp_path / "new", [], {}, **settings)
    (new / "tables" / "effect_modification.csv").write_text(HEADER.replace("\n", ",population\n"))
    main(old, new)
    printed = capsys.readouterr().out
    assert ("The populations differ" in printed) == differ
    assert ("both: all patients" in printed) != differ


def test_the_same_results_show_no_change(tmp_path, capsys):
    main(*(folder(tmp_path / name, ["A,age,,,,,False"], {"Peru": 5}) for name in ("old", "new")))
    assert capsys.readouterr().out.count("no change") == 4


@pytest.mark.parametrize(
    ("name", "content"),
    [("provenance.json", None), ("provenance.json", "[]"), ("tables/effect_modification.csv", "a;b\n1;2")],
)
def test_a_folder_that_is_not_a_finished_run(tmp_path, name, content):
    good, bad = (folder(tmp_path / side, [], {}) for side in ("good", "bad"))
    (bad / name).write_text(content) if content else (bad / name).unlink()
    with pytest.raises(InputError, match=name.split("/")[-1]):
        main(good, bad)


def test_a_folder_written_by_version_0_1_is_compared_with_a_new_one(tmp_path, capsys):
    """The old folder has exact sizes, `*` and `<5` in its tables, and no exact tables."""
    old = Path(__file__).with_name("version_0_1")
    recorded = json.loads((old / "provenance.json").read_text())
    config = {key: recorded["settings"][key] for key in ("study", "imputations", "learners", "synthetic")}
    config |= {"outcome": "cured", "drugs": ["A", "B"], "covariates": ["hiv"]}
    patients = pd.read_csv(old / "patients.csv")
    patients.loc[patients["study"] == "S1", "study"] = "S9"
    tables = with_sizes(ipd_tmle.analyse(patients, config).tables)
    cohort = from_table(patients, parse_settings(config)).cohort
    provenance = shared_provenance(recorded, cohort, tables, 5)
    for name, content in (
        table_files(tables, 5) | {"provenance.json": json.dumps(provenance).encode()}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert [recorded["studies"][name] for name in ("S2", "S3", "S6")] == ["*", 39, "<5"]

    main(old, tmp_path)
    sections = {part.splitlines()[0]: part for part in capsys.readouterr().out.strip().split("\n\n")}
    for name in ("average_effects", "effect_modification", "within_study", "regimens"):
        assert "only the" not in sections[f"Estimates in {name}"]
    assert sections["For whom"].splitlines()[1:] == [
        "  old: all patients, as in the paper",
        "  new: patients who could have had either treatment",
        "  The populations differ, so an estimate can move on the same data.",
    ]
    size = provenance["studies"]["S9"]
    assert sections["Data"].splitlines()[1:] == [
        f"  study S1, patients: {size} (removed)",
        f"  study S9, patients: {size} (added)",
    ]
