# The calibration on the user's own cohort, and the simulation studies. A replicate is seeded by its number, so
# batching changes no result.


rule redraw:
    """Analyse the cohort again, with outcomes redrawn so that no drug has an effect."""
    input:
        cohort=lambda w: result("cohort", w),
    output:
        cached("{cohort}/redraw/{analysis}.{replicates}"),
    log:
        logged("{cohort}/redraw/{analysis}.{replicates}"),
    resources:
        **needs(mb=500, seconds=300),
    params:
        study=OWN_DATA,
        options=lambda w: import_study(OWN_DATA).RedrawOptions.of(settings),
        replicates=lambda w: span(w.replicates),
        command=call("redraw", "simulate"),
    message:
        "Redrawing the outcomes ({wildcards.replicates})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule summarise_redraws:
    """Count the coverage and the false discoveries."""
    input:
        draws=lambda w: [
            result("redraw", replicates=batch)
            for batch in batches(range(settings.calibration_replicates), 10)
        ],
    output:
        cached("{cohort}/summarise_redraws/{analysis}"),
    log:
        logged("{cohort}/summarise_redraws/{analysis}"),
    localrule: True
    params:
        study=OWN_DATA,
        command=call("summarise_redraws", "summarise"),
    message:
        "Summarising the calibration"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule simulate:
    """Draw and analyse a batch of one study's cohorts. The largest are like the example."""
    output:
        cached("simulated/simulate/{study}.{replicates}"),
    log:
        logged("simulated/simulate/{study}.{replicates}"),
    resources:
        **needs(mb=500, seconds=300, cells=400_000),
    params:
        study=lambda w: studies()[w.study][0],
        replicates=lambda w: span(w.replicates),
        command=call("simulate"),
    message:
        "Simulating ({wildcards.study}, {wildcards.replicates})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule summarise:
    """Summarise one study's replicates."""
    input:
        draws=lambda w: [result("simulate", w, replicates=batch) for batch in studies()[w.study][1]],
    output:
        cached("simulated/summarise/{study}"),
    log:
        logged("simulated/summarise/{study}"),
    localrule: True
    params:
        study=lambda w: studies()[w.study][0],
        command=call("summarise"),
    message:
        "Summarising ({wildcards.study})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
