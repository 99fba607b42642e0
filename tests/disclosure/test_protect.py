"""The rule itself, and the cases that it must hold for."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest

import ipd_tmle
from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.disclosure.protect import protect
from ipd_tmle.disclosure.rounding import Rounding


def patients_of(size=400, seed=0, **columns):
    rng = np.random.default_rng(seed)
    common = {
        "study": np.arange(size) % 5,
        "A": rng.binomial(1, 0.5, size),
        "cured": rng.binomial(1, 0.6, size),
    }
    return pd.DataFrame(common | columns).astype({"study": str})


def analysed(patients, *parts, **config):
    """The exact tables, then the shared ones."""
    config = {
        "study": "study",
        "outcome": "cured",
        "drugs": ["A"],
        "learners": ["ridge"],
        "imputations": 2,
    } | config
    exact = ipd_tmle.analyse(patients, config, ["description", *parts]).tables
    return exact, protect(with_sizes(exact), 5)


def test_counts_as_they_are_shown():
    assert list(map(Rounding(5).shown, [0, 1, 4, 5, 14, 15, 243])) == ["<5", "<5", "<5", 10, 10, 20, 240]
    assert list(map(Rounding(10).shown, [9, 10, 243])) == ["<10", 20, 240]
    assert list(map(Rounding(0).shown, [0, 1, 243])) == [0, 1, 243]


def pinned(shown, small_count, most_parts):
    """The small counts that some total and its other parts would settle, for a reader who rules out zero."""
    band = {}
    for count in range(60 * small_count):
        band.setdefault(shown(count), []).append(count)
    found = set()
    for parts in range(1, most_parts + 1):
        for others in combinations_with_replacement(range(3 * small_count, 5 * small_count), parts):
            least, most = (sum(band[shown(count)][end] for count in others) for end in (0, -1))
            for small in range(1, small_count):
                total = band[shown(small + sum(others))]
                if max(1, total[0] - most) == min(small_count - 1, total[-1] - least):
                    found.add(small)
    return found


def test_no_total_and_its_parts_settle_a_small_count():
    assert pinned(Rounding(5).shown, 5, most_parts=6) == set()
    assert pinned(lambda count: "<5" if count < 5 else 5 * round(count / 5), 5, most_parts=2) == {1, 4}


def test_a_mean_is_within_a_few_patients_of_the_truth_and_one_patient_seldom_moves_it():
    rng = np.random.default_rng(0)
    patients = rng.integers(5, 5000, 2000).astype(float)
    means, spread = rng.normal(50, 20, 2000), np.full(2000, 10.0)
    shown, moved = (
        Rounding(5).mean(values, patients, spread) for values in (means, means + spread / patients)
    )
    assert (abs(shown - means) * Rounding(5).count(patients) <= 6.25 * spread).all()
    assert np.mean(shown != moved) < 0.2


def test_nothing_shared_about_a_lone_patient_depends_on_the_patient():
    def about(**record):
        patients = patients_of(
            hiv=np.arange(400) % 2.0, age=np.arange(400.0) % 47 + 20, B=np.arange(400) % 3 // 2
        )
        patients.loc[400] = {"study": "Alone"} | record
        exact, shared = analysed(patients, "regimens", drugs=["A", "B"], covariates=["hiv", "age"])
        rows = {name: table[table.isin(["Alone"]).any(axis=1)] for name, table in shared.items()}
        studies = [
            tables[name].sort_values(key)["studies"].to_csv(index=False)
            for tables in (exact, shared)
            for name, key in (("drug_use", "drug"), ("regimens", "regimen"))
        ]
        return {name: table.to_csv() for name, table in rows.items() if len(table)}, studies[2:], studies[:2]

    first, second = about(A=1, B=0, cured=1, hiv=0, age=30), about(A=0, B=1, cured=0, hiv=1, age=60)
    assert len(first[0]) >= 4
    assert first[:2] == second[:2]
    assert first[2] != second[2]


def test_four_patients_in_four_studies_are_not_counted_by_their_rows():
    def shared_with(number):
        few = np.arange(400) < number
        patients = patients_of(B=few.astype(int))
        patients["cured"] = patients["cured"].mask(np.roll(few, 10))
        shared = analysed(patients, drugs=["A", "B"])[1]
        of_drug = [shared[name].query("drug == 'B'") for name in ("drug_use", "availability")]
        findings = shared["integrity"].query("kind != 'no_drug'")
        return [
            table.to_csv(index=False) for table in (*of_drug, findings, shared["exclusions"], shared["flow"])
        ]

    assert shared_with(4) == shared_with(1)


def test_a_finding_about_a_few_patients_is_shared_if_it_names_no_study():
    site = np.where(np.arange(400) < 2, "meninges", np.where(np.arange(400) % 3, "lung", "both"))
    findings = analysed(patients_of(site=site), covariates=["site"])[1]["integrity"].set_index("kind")
    assert findings.loc["rare_level", ["variable", "patients"]].tolist() == ["site", "<5"]
    assert "very rare level" in findings.loc["rare_level", "message"]


def test_a_measurement_that_is_nearly_always_zero_does_not_show_its_few_others():
    def by_study(others):
        episodes = np.zeros(400)
        episodes[1:100:5], episodes[: 5 * others : 5] = 1, 1
        config = {"covariates": {"episodes": {"type": "continuous"}}}
        tables = analysed(patients_of(episodes=episodes), **config)
        return [one["characteristics_by_study"].query("variable == 'episodes'").iloc[0] for one in tables]

    (exact, shared), (_, without) = by_study(1), by_study(0)
    assert exact["mean"] * exact["count"] == 1
    assert shared.equals(without)


def test_a_studys_own_covariate_is_shown_as_it_is():
    shared = analysed(
        patients_of(size=100, year=2003.5 + 7 * (np.arange(100) % 5)), study_covariates=["year"]
    )[1]
    years = shared["characteristics_by_study"].query("variable == 'year'")["mean"]
    assert years.tolist() == [2003.5, 2010.5, 2017.5, 2024.5, 2031.5]


def with_failures(number, among):
    """The only failures among these patients."""
    patients = patients_of(size=403, age=np.arange(403.0) % 47 + 20)
    group = patients.query(among).index
    patients.loc[group, "cured"] = (np.arange(len(group)) >= number).astype(int)
    return patients, len(group)


@pytest.mark.parametrize("method", ["calibrated", "published"])
@pytest.mark.parametrize(("failures", "withheld"), [(0, False), (1, True), (4, True), (5, False)])
def test_a_regimen_with_a_few_failures_has_no_shared_estimate(method, failures, withheld):
    patients, _ = with_failures(failures, "A == 1")
    exact, shared = analysed(patients, "regimens", method=method, covariates=["age"])
    assert exact["regimens"]["estimate"].notna().all()
    for name in ("regimens", "regimen_ranking"):
        assert shared[name].set_index("regimen")["estimate"].isna().to_dict() == {
            "A": withheld,
            "none": False,
        }
    row = shared["regimens"].set_index("regimen").loc["A"]
    assert row[["std_error", "ci_low", "ci_high"]].isna().tolist() == [withheld] * 3
    assert row["population"]
    assert shared["regimen_differences"]["status"].tolist() == ["withheld" if withheld else "ok"]


def test_few_successes_are_withheld_like_few_failures_and_a_measured_outcome_never():
    patients, _ = with_failures(2, "A == 1")
    shared = analysed(patients.assign(cured=1 - patients["cured"]), "regimens", covariates=["age"])[1]
    assert shared["regimens"].set_index("regimen")["status"].to_dict() == {"A": "withheld", "none": "ok"}
    measured = patients.assign(cured=patients["age"] / 5000)
    shared = analysed(measured, "regimens", "further", outcome={"column": "cured", "type": "continuous"})[1]
    assert {*shared["regimens"]["status"], *shared["study_effects"]["status"]} == {"ok"}


@pytest.mark.parametrize("arm", [0, 1])
def test_a_study_with_a_few_failures_in_an_arm_has_no_shared_effect(arm):
    patients, size = with_failures(3, f"A == {arm} and study == '0'")
    exact, shared = analysed(patients, "further", covariates=["age"])
    risk = exact["study_effects"][["risk_untreated", "risk_treated"][arm]][0]
    assert round((1 - risk) * size) == 3
    effects = shared["study_effects"]
    assert effects.loc[0, ["risk_treated", "risk_untreated", "estimate", "ci_low"]].isna().all()
    assert effects["status"].tolist() == ["withheld", "ok", "ok", "ok", "ok"]


def test_nor_has_one_whose_risk_is_exactly_a_small_count_over_its_patients():
    """As in a drug's narrowed population, whose events no table counts."""
    exact = with_sizes(analysed(patients_of(), "further", covariates=[])[0])["study_effects"]
    exact = exact.assign(risk_treated=[2 / 37, 35 / 37, 0.0541, 0.0541, 0.0541], risk_untreated=0.6123)
    status = protect({"study_effects": exact}, 5)["study_effects"]["status"]
    assert status.tolist() == ["withheld", "withheld", "ok", "ok", "ok"]


def test_a_subgroup_or_a_pair_with_a_few_failures_in_an_arm_is_not_estimated():
    patients, _ = with_failures(4, "A == 1 and age < 44")
    patients = patients.assign(B=(patients["age"] < 44).astype(int))
    shared = analysed(patients, "further", drugs=["A", "B"], pairs=[["A", "B"]])[1]
    assert shared["subgroup_effects"].query("drug == 'A'")["status"].tolist() == ["ok", "not_estimable"]
    assert shared["pair_effects"]["estimate"].isna().all()


def test_a_balance_is_rounded_for_the_patients_whom_it_compares():
    """Most users are in a study with no non-user. They count for the regimen, but not for the drug."""
    patients = patients_of(size=1500, age=np.random.default_rng(1).normal(40, 10, 1500))
    patients["A"] = (np.arange(1500) < 1230).astype(int)
    patients.loc[:1199, "study"] = "Only A"
    exact = with_sizes(analysed(patients, "modification", "regimens", covariates=["age"])[0])
    assert exact["balance"]["arm_patients"].tolist() == [30]
    assert exact["propensity_summary"]["analysed_patients"].tolist() == [300]
    assert exact["regimen_balance"]["arm_patients"].tolist() == [1230, 270]
    assert exact["regimens"]["effective_patients"][0] > 1200


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It drops 3 patients and 1,243 rows.", "It drops <5 patients and 1,240 rows."),
        ("Only 2 of 243 users, and 1 success.", "Only <5 of 240 users, and <5 success."),
        ("Among users there are fewer than 24 patients.", None),
        ("Only 3 studies gave it to S2 patients aged 18.", None),
    ],
)
def test_a_count_in_a_sentence_is_rounded(text, shown):
    assert protect({"heterogeneity": pd.DataFrame({"note": [text]})}, 5)["heterogeneity"]["note"][0] == (
        shown or text
    )


@pytest.mark.parametrize(("level", "is_rare"), [("meninges", True), ("both", False)])
def test_the_imbalance_of_a_rare_level_is_in_no_table_and_no_note(level, is_rare):
    patients = patients_of(site=np.where(np.arange(400) % 3, "lung", "both"))
    patients.loc[0, "site"] = "meninges"
    exact = analysed(patients, "regimens", covariates=["site"])[0]
    worst = exact["regimen_balance"]["variable"] == f"site={level}"
    note = f"First. They differ in site={level} by 0.7 standard deviations. Last."
    exact["regimen_balance"] = exact["regimen_balance"].assign(after=0.7 * worst)
    exact["regimens"] = exact["regimens"].assign(note=note, largest_imbalance=0.7)
    shared = protect(with_sizes(exact), 5)
    assert set(shared["regimens"]["note"]) == {"First. Last." if is_rare else note}
    assert set(shared["regimens"]["largest_imbalance"].isna()) == {is_rare}
    assert set(shared["regimen_balance"].loc[worst, ["before", "after"]].isna().to_numpy().flat) == {is_rare}
