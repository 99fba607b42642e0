# From the data files to the imputed sets. `{analysis}` is `main`, or one of the sensitivity variants.


# Generate the synthetic example. Another analysis may be reading it, so it is replaced whole.
if inputs.to_generate:

    rule example:
        output:
            [update(str(path)) for path in inputs.to_generate],
        log:
            f"{layout.logs}/example.log",
        localrule: True
        params:
            paths=inputs.to_generate,
            code=source_hash("example"),
            command=call("example"),
        message:
            "Generating the synthetic example"
        shell:
            "{params.command} 2>&1 | tee {log:q} >&2"


rule read:
    """Take the configured columns from one file of patients, drug episodes or susceptibility tests."""
    input:
        files=lambda w: by_hash(path_of(w)),
    output:
        cached("intake/read/{analysis}.{file}"),
    log:
        logged("intake/read/{analysis}.{file}"),
    retries: 0
    localrule: True
    params:
        path=path_of,
        hashes=lambda w: inputs.hashes(path_of(w)),
        options=lambda w: jobs.variant(w.analysis).settings.read_options(table_of(w)),
        command=call("read"),
    message:
        "Reading a data file ({params.path})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule clean:
    """Check the data, recode it and apply the exclusions."""
    input:
        extracts=lambda w: [result("read", w, file=f"{table} {path}") for table, path in inputs.tables],
    output:
        cached("intake/clean/{analysis}"),
    log:
        logged("intake/clean/{analysis}"),
    retries: 0
    localrule: True
    params:
        settings=lambda w: jobs.variant(w.analysis).settings.for_cleaning(),
        command=call("clean"),
    message:
        "Checking the data and applying the exclusions"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule cohort:
    """Select the patients. The key is of what they hold, so a file that is only saved again reruns no fit."""
    input:
        intake=lambda w: result("clean", w),
    output:
        cached("{cohort}/cohort/{analysis}"),
    log:
        logged("{cohort}/cohort/{analysis}"),
    localrule: True
    params:
        variant=lambda w: jobs.variant(w.analysis).name,
        settings=settings,
        content=lambda w: fingerprint(analysis(w).cohort),
        command=call("cohort"),
    message:
        "Selecting the patients ({wildcards.analysis})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"


rule impute:
    """Draw a batch of imputed sets. Each is seeded by its number."""
    input:
        cohort=lambda w: result("cohort", w),
    output:
        cached("{cohort}/impute/{analysis}.{sets}"),
    log:
        logged("{cohort}/impute/{analysis}.{sets}"),
    priority: 1
    resources:
        **needs(mb=300, seconds=120),
    params:
        options=lambda w: analysis(w).imputation_options,
        sets=lambda w: span(w.sets),
        command=call("impute"),
    message:
        "Drawing imputed sets {wildcards.sets} ({wildcards.analysis})"
    shell:
        "{params.command} 2>&1 | tee {log:q} >&2"
