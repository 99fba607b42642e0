"""What the report says, and that no figure's words collide, for each kind of analysis."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from ipd_tmle.config.data import Outcome
from ipd_tmle.inference.table import ESTIMATE_COLUMNS, SAYS_NOTHING
from ipd_tmle.report.blocks import pictures
from ipd_tmle.report.figures.heat_map import heat_map
from ipd_tmle.report.figures.style import style
from ipd_tmle.report.numbers import MINUS
from ipd_tmle.report.page import Image, page, sections
from ipd_tmle.report.sections.summary import in_brief
from ipd_tmle.report.view import View
from ipd_tmle.simulation.scenario import Modifier


def collisions(figure):
    """Words that overlap, or that run off the figure."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    ticks = [
        label
        for axes in figure.axes
        for label in axes.get_xticklabels()
        if axes.xaxis.get_visible()
        and min(axes.get_xlim()) <= label.get_position()[0] <= max(axes.get_xlim())
    ]
    texts: list[Text] = [text for text in (*figure.texts, *ticks) if text.get_text()]
    boxes = {text: text.get_window_extent(renderer).padded(-1.5) for text in texts}
    outside = [text for text, box in boxes.items() if figure.bbox.count_contains(box.corners()) < 4]
    return outside + [pair for pair in combinations(texts, 2) if boxes[pair[0]].overlaps(boxes[pair[1]])]


def words(tables, settings, *, check_figures=True):
    """The page's text, without drawing its figures."""
    view = View.of(tables, settings)
    with style():
        parts = sections(view, {})
        drawn = [picture for part in parts for picture in pictures(part.blocks)]
        for picture in drawn if check_figures else ():
            assert collisions(picture.draw()) == [], picture.name
    markup = page(view, parts, {picture.name: Image("", b"") for picture in drawn})
    text = " ".join(
        re.sub(r"<[^>]+>", " ", markup[markup.index("<body>") : markup.rindex("<script")]).split()
    )
    assert not re.search(r"\b(nan|None|NA|inf)\b(?! of | is )", text)
    return text.replace("&#39;", "'")


def per_thousand(value):
    return f"{1000 * value:+.0f}".replace("-", MINUS)


def with_interval(row, prefix=""):
    estimate, low, high = (per_thousand(row[prefix + name]) for name in ("estimate", "ci_low", "ci_high"))
    return f"{estimate} ({low} to {high})"


@pytest.fixture(scope="module")
def published(simulate, run):
    planted = (Modifier("EMB", "male", 0.3),)
    return run(*simulate({"method": "published"}, studies=10, size=1.0, drugs=2, modifiers=planted))


def test_the_findings_quote_the_tables(awkward):
    text = words(awkward.tables, awkward.settings)
    found = awkward.tables["effect_modification"].set_index(["drug", "term"]).loc["=1+1", "male"]
    assert "=1+1 appears to work better in the “male” group." in text
    assert (
        f"{1000 * found.estimate:.0f} successes per 1,000 patients higher than in other patients (95% CI "
        f"{1000 * found.ci_low:.0f} to {1000 * found.ci_high:.0f};" in text
    )
    row = awkward.tables["average_effects"].iloc[1]
    risks = f" {1000 * row.risk_treated:.0f} {1000 * row.risk_untreated:.0f}"
    both = " ".join(with_interval(row, prefix) for prefix in ("", "everyone_"))
    crude = View.of(awkward.tables, awkward.settings).tables["average_effects"]["crude_difference"][1]
    assert f"{risks} {both} {per_thousand(crude)}" in text
    assert "Difference (95% CI) All patients, as in the paper Truth in all patients" in text
    assert "effects hold for patients who could have had the drug or gone without it in their own" in text
    assert not re.search("every patient|Is it the patient or the study|may be too narrow", text)
    assert f"=1+1, by male +300 {per_thousand(found.estimate)}" in text
    assert "not estimable under “An analysis that could not run”" in text
    assert "Rare&lt;/i&gt;. Among users" in text
    family = awkward.tables["effect_modification"]["p_adjusted"].count()
    assert f"one family of {family} estimable modifier terms" in text
    assert "checks the variance, not confounding" in text
    assert "favours survivors" in text


def test_a_harmful_modifier_is_worded_as_one(awkward):
    table = awkward.tables["effect_modification"]
    mirrored = table.assign(estimate=-table["estimate"], ci_low=-table["ci_high"], ci_high=-table["ci_low"])
    text = words(awkward.tables | {"effect_modification": mirrored}, awkward.settings, check_figures=False)
    assert "=1+1 appears to work less well in the “male” group." in text
    assert re.search(r"patients lower than in other patients \(95% CI \d+ to \d+;", text)


def test_a_published_modifier_is_checked_within_studies(published):
    text = words(published.tables, published.settings)
    assert "effects hold for all patients, including those whose study never gave the drug" in text
    assert "Is it the patient or the study?" in text
    assert "also shows among patients of the same study" in text
    assert "could have had" not in text
    table = published.tables["effect_modification"]
    tables = published.tables | {"effect_modification": table.assign(estimate=-table["estimate"])}
    assert "also shows among" not in words(tables, published.settings, check_figures=False)


def test_with_everyone_the_two_populations_change_places(simulate, run):
    case = run(*simulate({"population": "everyone"}, studies=10, size=0.5, drugs=2))
    text, row = words(case.tables, case.settings), case.tables["average_effects"].iloc[0]
    assert "effects hold for all patients, including those whose study never gave the drug" in text
    assert "Difference (95% CI) Patients who could have had either treatment" in text
    assert f"{with_interval(row, 'everyone_')} {with_interval(row, 'overlap_')}" in text


def test_a_modifier_that_varies_only_between_studies_is_no_finding(simulate, run):
    patients, config = simulate(studies=20, size=1.0, drugs=2)
    patients["rural"] = patients["study"].factorize()[0] % 2
    case = run(patients, config | {"covariates": ["male", "rural"], "modifiers": ["male", "rural"]})
    assert (case.tables["effect_modification"].query("term == 'rural'")["status"] == "ok").all()
    text = words(case.tables, case.settings)
    assert "of 2 possible modifiers" in text.lower()
    assert "EMB rural It varies only between studies, so this compares whole studies." in text
    assert "rural" not in text[text.index("Every modifier tested") : text.index("How large is the effect")]


def test_a_regimen_that_no_study_connects_is_unranked_with_the_reason(simulate, run):
    patients, config = simulate(studies=12, size=0.5, drugs=2)
    apart = patients["study"].factorize()[0] % 3 == 0
    patients.loc[apart, ["EMB", "CS"]] = 1
    patients.loc[~apart & (patients["EMB"] == 1), "CS"] = 0
    case = run(patients, config)
    text = words(case.tables, case.settings)
    assert "Of 3 regimens ranked" in text
    assert re.search(r"R\d: (EMB \+ CS|CS \+ EMB) [^R]* unranked", text)
    assert "so its estimate is for other patients. For whom: patients who took this regimen." in text


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, 2)], ids=["all", "every other"])
@pytest.mark.parametrize(
    "names",
    [
        ("average_effects",),
        ("effect_modification",),
        ("subgroup_effects", "study_effects", "pair_effects", "regimens"),
    ],
)
def test_any_row_may_turn_out_not_estimable(awkward, names, rows):
    tables = dict(awkward.tables)
    for name in names:
        table = tables[name] = tables[name].copy()
        blank = [
            column for column in table.columns.intersection(ESTIMATE_COLUMNS) if column != "influential_study"
        ]
        lost = table.index[rows]
        table.loc[lost, [*blank, *table.columns.intersection(["p_adjusted", "population"])]] = np.nan
        table.loc[lost, ["status", "note"]] = "not_estimable", SAYS_NOTHING
        table.loc[lost, table.columns.intersection(["significant"])] = False
    assert SAYS_NOTHING in words(tables, awkward.settings)


@pytest.mark.parametrize(
    ("best_ranks", "verdict"),
    [([1, 1, 1], "No regimen stands out"), ([1, 1, 2], "apart from 1 other"), ([1, 2, 2], "clearly above")],
)
def test_a_regimen_is_called_the_best_only_without_rivals(awkward, best_ranks, verdict):
    ranking = awkward.tables["regimen_ranking"].head(3).assign(rank=[1, 2, 3], rank_low=best_ranks)
    summary = in_brief(View.of(awkward.tables | {"regimen_ranking": ranking}, awkward.settings))
    assert verdict in next(item.text for item in summary.items if item.lead == "Regimens.")


def test_an_average_that_differs_within_studies_is_flagged_where_it_is_quoted(published):
    within = published.tables["within_study"].assign(difference_p_value=0.5)
    chosen = (within["drug"] == "CS") & (within["term"] == "intercept")
    within.loc[chosen, ["estimate", "ci_low", "ci_high", "difference_p_value"]] = 0.2, 0.1, 0.3, 0.001
    text = words(published.tables | {"within_study": within}, published.settings, check_figures=False)
    assert "For CS, patients of the same study give a different answer." in text
    assert "† CS. Among patients of the same study the effect is +200 (+100 to +300)" in text
    assert "An average effect may reflect the studies" in text


def test_poor_calibration_reaches_the_summary(awkward):
    def summary(coverage):
        figures = {
            "coverage": coverage,
            "coverage_mc_error": 0.01,
            "average_coverage": 0.95,
            "any_discovery": 0,
        }
        tables = awkward.tables | {
            "calibration_summary": awkward.tables["calibration_summary"].assign(**figures)
        }
        return in_brief(View.of(tables, awkward.settings)).items[-1].text

    assert "too narrow" in summary(0.85)
    assert "too narrow" not in summary(0.94)


def test_another_outcome_keeps_its_own_unit(awkward):
    table = awkward.tables["sensitivity"].replace({"variant": {"aiptw": "outcome_gain"}})
    table.loc[table["variant"] == "outcome_gain", ["estimate", "std_error"]] = 12.34, 0.5
    settings = awkward.settings.model_copy(
        update={"other_outcomes": {"gain": Outcome(column="kg", type="continuous")}}
    )
    text = words(awkward.tables | {"sensitivity": table}, settings, check_figures=False)
    assert "(units of kg)" in text
    assert "+12.34 " in text


def test_only_the_required_tables(awkward):
    needed = (
        "characteristics",
        "drug_use",
        "availability",
        "co_prescription",
        "average_effects",
        "effect_mod",
    )
    tables = {name: table for name, table in awkward.tables.items() if name.startswith(needed)}
    text = words(tables, awkward.settings.model_copy(update={"synthetic": False}), check_figures=False)
    assert "Run the sensitivity target" in text
    assert not re.search("Regimens|Further questions|synthetic|No covariate or outcome is missing", text)


def test_few_studies_are_said_first_and_finding_nothing_is_said_plainly(simulate, run):
    patients, config = simulate({"synthetic": False, "exposure": "baseline"}, studies=8, size=0.3, drugs=2)
    case = run(
        patients.assign(study=np.where(patients.index % 2, "North", "South")),
        config | {"study_covariates": []},
    )
    tables = case.tables | {
        "effect_modification": case.tables["effect_modification"].assign(significant=False)
    }
    text = words(tables, case.settings)
    top = text[: text.index("Findings")]
    assert "The results describe these studies only. The data comes from 2 studies (North and South)" in top
    assert re.search(
        r"Nothing was found: .* less than about \d+ successes per 1,000 patients could well", text
    )
    assert "treating patients as independent" in text
    assert "jackknife" not in text
    assert "none was imputed" in text
    assert "in the starting regimen" in text


def test_a_measured_outcome_by_the_published_method(simulate, run):
    scenario = {"studies": 8, "size": 0.5, "drugs": 2, "continuous": True, "missing": "sporadic"}
    patients, config = simulate(
        {"method": "published", "estimator": "aiptw"}, modifiers=(Modifier("EMB", "male", 0.3),), **scenario
    )
    case = run(patients, config)
    text = words(case.tables, case.settings)
    assert "The intervals may be too narrow" in text[: text.index("Findings")]
    assert "The effect of EMB on mean outcome appears to shift upwards in the “male” group." in text
    assert not re.search(r"success|per 1,000|works? (better|less)|risk difference|jackknife", text)
    assert all(phrase in text for phrase in ("clustered sandwich", "augmented inverse", "on main terms"))


def test_nothing_estimable(simulate, run):
    patients, config = simulate(studies=6, size=0.3, drugs=2)
    case = run(patients.groupby("study").head(3), config)
    text = words(case.tables, case.settings)
    assert "Nothing could be estimated" in text
    assert not re.search("Nothing was found|No check raised", text)
    assert (case.folder / "report.html").exists()


def test_a_heat_map_of_forty_drugs_with_long_names(awkward):
    drugs = {
        f"d{k}": awkward.settings.drugs["rare"].model_copy(
            update={"label": f"{k} Пара-аминосалициловая кислота"}
        )
        for k in range(40)
    }
    cells = pd.MultiIndex.from_product([drugs] * 2, names=["drug", "term"]).to_frame(index=False)
    cells = cells.assign(
        estimate=np.sin(cells.index), std_error=0.3, status="ok", significant=False, p_value=0.5
    )
    averages = pd.DataFrame({"drug": list(drugs), "status": "ok"})
    tables = awkward.tables | {"effect_modification": cells, "average_effects": averages}
    with style():
        assert collisions(heat_map(View(tables, awkward.settings.model_copy(update={"drugs": drugs})))) == []
