# Every estimate takes this path. A `{question}` is a drug, a pair, a named comparison or the regimens, and
# `{sets}` is a block of imputed sets. A `{part}` is modification, further, comparisons, regimens or tailoring.


rule propensity:
    """Fit the chance that a study had the treatment, and that a patient then took it."""
    input:
        cohort=lambda w: result("cohort", w),
        imputations=lambda w: imputed(w, span(w.sets)),
    output:
        cached("{cohort}/propensity/{analysis}.{question}.{sets}"),
    log:
        logged("{cohort}/propensity/{analysis}.{question}.{sets}"),
    priority: 1
    resources:
        **needs(mb=300, seconds=60),
    params:
        question=lambda w: analysis(w).question[w.question],
        sets=lambda w: span(w.sets),
        command=call("propensity"),
    message:
        "Fitting availability and propensity ({wildcards.question}, sets {wildcards.sets}, {wildcards.analysis})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule outcome:
    """Fit an outcome and the chance that it is known, once for a group of questions that can share it."""
    input:
        cohort=lambda w: result("cohort", w),
        imputations=lambda w: imputed(w, span(w.sets)),
    output:
        cached("{cohort}/outcome/{analysis}.{group}.{sets}"),
    log:
        logged("{cohort}/outcome/{analysis}.{group}.{sets}"),
    priority: 2
    resources:
        **needs(mb=300, seconds=40),
    params:
        questions=lambda w: analysis(w).sharing_outcome[w.group],
        learners=lambda w: analysis(w).settings.learners_under(analysis(w).sharing_outcome[w.group][0].method),
        sets=lambda w: span(w.sets),
        command=call("outcome"),
    message:
        "Fitting the outcome ({wildcards.group}, sets {wildcards.sets}, {wildcards.analysis})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule estimate:
    """Target each arm, and take the contrasts that the part reports."""
    input:
        cohort=lambda w: result("cohort", w),
        imputations=lambda w: imputed(w, span(w.sets)),
        propensity=lambda w: result("propensity", w),
        outcome=lambda w: [fit for one in with_outcomes(w) for fit in outcome_fits(w, one, span(w.sets))],
    output:
        cached("{cohort}/estimate/{analysis}.{part}.{question}.{sets}"),
    log:
        logged("{cohort}/estimate/{analysis}.{part}.{question}.{sets}"),
    priority: 1
    resources:
        **needs(mb=250, seconds=5),
    params:
        part=lambda w: w.part,
        questions=lambda w: with_outcomes(w),
        options=lambda w: analysis(w).settings.estimate_options(analysis(w).question[w.question], w.part),
        sets=lambda w: span(w.sets),
        command=call("estimate"),
    message:
        "Estimating {wildcards.part} ({wildcards.question}, sets {wildcards.sets}, {wildcards.analysis})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule pool:
    """Combine the imputed sets by Rubin's rules."""
    input:
        cohort=lambda w: result("cohort", w),
        estimates=lambda w: [
            result("estimate", w, question=one, sets=block) for one, block in every_block(w, w.part)
        ],
    output:
        cached("{cohort}/pool/{analysis}.{part}"),
    log:
        logged("{cohort}/pool/{analysis}.{part}"),
    priority: 1
    localrule: True
    params:
        part=lambda w: w.part,
        command=call("pool"),
    message:
        "Pooling by Rubin's rules ({wildcards.part}, {wildcards.analysis})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule adjust:
    """Adjust for testing many modifiers, by Benjamini-Hochberg."""
    input:
        tables=lambda w: result("pool", w),
    output:
        cached("{cohort}/adjust/{analysis}.{part}"),
    log:
        logged("{cohort}/adjust/{analysis}.{part}"),
    priority: 1
    localrule: True
    params:
        false_discovery_rate=settings.false_discovery_rate,
        command=call("adjust"),
    message:
        "Adjusting by Benjamini-Hochberg ({wildcards.part})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
