# The files with fixed names. Each `publish_` rule writes one part of the results and brings provenance.json up
# to date. The last of a run also moves away whatever is outdated.


rule due:
    """Mark a part whose files are absent, damaged, or from other data, settings or code."""
    output:
        f"{layout.published}/{{part}}.due",
    log:
        f"{layout.logs}/due_{{part}}.log",
    priority: 3
    localrule: True
    message:
        "Due for renewal: {wildcards.part}"
    shell:
        "touch {output:q} 2> {log:q}"


# Write a part's tables: protected for sharing, and exact under private/.
for part in ("modification", "comparisons", "regimens", *OPTIONAL_SECTIONS):

    rule:
        name:
            f"publish_{part}"
        input:
            intake=lambda w: result("clean"),
            results=lambda w, part=part: [tables_of(one) for one in (*SIZES_FROM.get(part, ()), part)],
            due=lambda w, part=part: driver.due(part),
        output:
            published(part, *tables(part), *([PROVENANCE] if part == "modification" else [])),
        log:
            f"{layout.logs}/publish_{part}.log",
        localrule: True
        params:
            part=part,
            small_count=settings.small_count,
            command=call(f"publish_{part}", "write_tables"),
        message:
            "Writing the tables of {params.part}"
        shell:
            "{params.command} 2>&1 | tee {log:q} >&2"


rule render_report:
    """Describe the cohort, and build the report, its figures and the workbook."""
    input:
        intake=lambda w: result("clean"),
        imputations=lambda w: imputed(w, analysis().sets),
        results=report_tables,
        files=lambda w: by_hash(*inputs.truth),
    output:
        temp(cached("{cohort}/render_report/{sections}")),
    log:
        logged("{cohort}/render_report/{sections}"),
    priority: 1
    resources:
        **needs(mb=300, seconds=300),
    params:
        truth=lambda w: inputs.hashes(*inputs.truth),
        settings=settings,
        record=report_record,
        command=call("render_report"),
    message:
        "Building the report"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule publish_report:
    """Put the report in place, with the tables that no other part writes."""
    input:
        rendered=lambda w: result("render_report", {"sections": "-".join(["report", *report_sections()])}),
        due=lambda w: driver.due("report"),
    output:
        published("report", REPORT, WORKBOOK, *tables("report")),
    log:
        f"{layout.logs}/publish_report.log",
    localrule: True
    params:
        command=call("publish_report", "write_files"),
    message:
        "Putting the report in place"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule publish_simulations:
    """Write the simulation studies' tables and figures."""
    input:
        results=lambda w: [result("summarise", study=name) for name in studies()],
        due=lambda w: driver.due("simulations"),
    output:
        published("simulations", *tables("simulations")),
    log:
        f"{layout.logs}/publish_simulations.log",
    localrule: True
    params:
        command=call("publish_simulations", "write_simulations"),
    message:
        "Writing the results of the simulations"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule publish_cohort:
    """Write the cleaned cohort for the analyst."""
    input:
        cohort=lambda w: result("cohort"),
        due=lambda w: driver.due("cohort"),
    output:
        published("cohort", "private/patients/cohort.parquet"),
    log:
        f"{layout.logs}/publish_cohort.log",
    localrule: True
    params:
        name="private/patients/cohort.parquet",
        command=call("publish_cohort", "write_cohort"),
    message:
        "Writing the cleaned cohort"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule publish_imputed:
    """Write the imputed sets for the analyst."""
    input:
        cohort=lambda w: result("cohort"),
        imputations=lambda w: imputed(w, analysis().sets),
        due=lambda w: driver.due("imputed"),
    output:
        published("imputed", "private/patients/imputed.parquet"),
    log:
        f"{layout.logs}/publish_imputed.log",
    localrule: True
    params:
        sets=lambda w: analysis().sets,
        name="private/patients/imputed.parquet",
        command=call("publish_imputed", "write_imputed"),
    message:
        "Writing the imputed sets"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule publish_scores:
    """Write each patient's propensity scores for the analyst."""
    input:
        fits=lambda w: [result("propensity", question=one, sets=block) for one, block in every_block(w)],
        due=lambda w: driver.due("scores"),
    output:
        published("scores", *fit_files("scores").values()),
    log:
        f"{layout.logs}/publish_scores.log",
    localrule: True
    params:
        names=fit_files("scores"),
        command=call("publish_scores", "write_fits"),
    message:
        "Writing each patient's scores"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule publish_predictions:
    """Write each patient's predicted outcomes for the analyst."""
    input:
        fits=lambda w: list(dict.fromkeys(fit for job in every_block(w) for fit in outcome_fits(w, *job))),
        due=lambda w: driver.due("predictions"),
    output:
        published("predictions", *fit_files("predictions").values()),
    log:
        f"{layout.logs}/publish_predictions.log",
    localrule: True
    params:
        names=fit_files("predictions"),
        command=call("publish_predictions", "write_fits"),
    message:
        "Writing each patient's predictions"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
