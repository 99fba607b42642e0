# The grid of propensity scores and estimators for the regimens.


rule regimen_grid:
    """Fit every score and estimator in one imputed set."""
    input:
        cohort=lambda w: result("cohort", w),
        imputations=lambda w: imputed(w, span(w.sets)),
    output:
        cached("{cohort}/regimen_grid/{analysis}.{sets}"),
    log:
        logged("{cohort}/regimen_grid/{analysis}.{sets}"),
    priority: 1
    resources:
        **needs(mb=500, seconds=1200),
    params:
        options=grid_options(settings),
        sets=lambda w: span(w.sets),
        command=call("regimen_grid"),
    message:
        "Fitting every score and estimator (sets {wildcards.sets})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule regimen_bootstrap:
    """Repeat the grid on a batch of resamples of the studies."""
    input:
        cohort=lambda w: result("cohort", w),
        imputations=lambda w: imputed(w, sets_in_grid()),
    output:
        cached("{cohort}/regimen_bootstrap/{analysis}.{replicates}"),
    log:
        logged("{cohort}/regimen_bootstrap/{analysis}.{replicates}"),
    priority: 1
    resources:
        **needs(mb=500, seconds=1200),
    params:
        options=grid_options(settings),
        sets=lambda w: sets_in_grid(),
        replicates=lambda w: span(w.replicates),
        command=call("regimen_bootstrap"),
    message:
        "Resampling studies ({wildcards.replicates})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule regimen_grid_pool:
    """Pool the grid over the imputed sets, with any bootstrap intervals."""
    input:
        cohort=lambda w: result("cohort", w),
        estimates=lambda w: [result("regimen_grid", sets=one) for one in batches(sets_in_grid(), 1)],
        bootstrap=lambda w: [
            result("regimen_bootstrap", replicates=batch)
            for batch in batches(range(settings.regimens.bootstrap), 10)
        ],
    output:
        cached("{cohort}/regimen_grid_pool/{analysis}"),
    log:
        logged("{cohort}/regimen_grid_pool/{analysis}"),
    localrule: True
    params:
        options=grid_options(settings),
        command=call("regimen_grid_pool"),
    message:
        "Pooling the scores and estimators"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
