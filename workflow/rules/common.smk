# How to read a rule. Its job calls one function of ipd_tmle/stages/steps.py, the last name in `call(...)`, with
# the rule's inputs and params as arguments.
#
# `result("impute", w, sets=...)` is the output of the rule `impute`, for the wildcards `w` with any changes. Its
# name ends in a key: a hash of the step's code, the params and the inputs' keys. So a job runs exactly when one
# of those changes. A job of a few seconds is local, since it would spend longer in a cluster's queue.
# What the report waits for has a higher priority, so that other files are written while it is being built.
#
# A job's output goes to its log and to the screen. `--show-failed-logs` would copy it, with any cell that a
# message quotes, into .snakemake/log, which is outside private/.
#
# `snakemake --lint` asks for a conda environment on each rule, and that is its only complaint. Jobs run in
# Snakemake's own environment instead, because a key covers the library versions found there. To use conda,
# run the whole workflow in envs/environment.yaml.

import atexit
import sys
from functools import cache
from typing import get_args

from ipd_tmle.config.options import Part
from ipd_tmle.regimens.options import grid_options, grid_sets
from ipd_tmle.sensitivity.variants import compared
from ipd_tmle.stages.analysis import batches, label, span
from ipd_tmle.stages.codec import fingerprint
from ipd_tmle.stages.driver import Driver, plainly
from ipd_tmle.stages.files import import_study
from ipd_tmle.stages.layout import PROVENANCE, REPORT, TABLES, WORKBOOK, table_file
from ipd_tmle.stages.sources import source_hash

driver = Driver(workflow, rules)
settings, layout, inputs, jobs = driver.settings, driver.layout, driver.inputs, driver.jobs
result, analysis, call, needs = plainly(jobs.result), plainly(jobs.analysis), driver.call, driver.needs

OWN_DATA = "ipd_tmle.simulation.own_data"
OPTIONAL_SECTIONS = ("regimen_methods", "sensitivity", "calibration")
SIZES_FROM = {"regimen_methods": ["regimens"]}  # other tables, which hold the sizes of a part's groups
sections_asked = set()


wildcard_constraints:
    cohort=r"[0-9a-f]+",
    key=r"[0-9a-f]+",


def cached(name):
    return f"{layout.cache}/{name}.{{key}}.zip"


def logged(name):
    return f"{layout.logs}/{name}.{{key}}.log"


@cache
def data_files():
    """By its wildcard, each file to read and the table that it is read for."""
    return {label(f"{table} {path}"): (table, path) for table, path in inputs.tables}


def table_of(w):
    return data_files()[w.file][0]


def path_of(w):
    return data_files()[w.file][1]


def by_hash(*paths):
    """The user's files count by their hashes, not their dates. Snakemake would take braces for a wildcard."""
    return [ancient(str(path)) for path in paths if "{" not in str(path)]


def imputed(w, sets):
    """The batches that hold these imputed sets."""
    return [result("impute", w, sets=batch) for batch in analysis(w).imputation_batches(sets)]


def with_outcomes(w):
    """The job's question, once for each outcome that its part reports."""
    return analysis(w).settings.with_outcomes(w.part, analysis(w).question[w.question])


def outcome_fits(w, question, block):
    return [
        result("outcome", w, group=one, sets=sets) for one, sets in analysis(w).outcome_jobs(question, block)
    ]


def every_block(w, *part):
    """Each question of one part, or of all, with each block of its imputed sets."""
    return [(one, block) for one in analysis(w).questions(*part) for block in analysis(w).blocks(one, *part)]


def sets_in_grid():
    return range(grid_sets(grid_options(settings), len(analysis().sets)))


@cache
def studies():
    """By a short name, each study's module and its batches of replicates."""
    found = {}
    for module, size in import_study("validation.studies").STUDIES.items():
        replicates = settings.simulation_replicates or import_study(module).REPLICATES
        found[module.rpartition(".")[2]] = module, batches(range(replicates), size)
    return found


def tables_of(part):
    """The cached tables behind a part of the results."""
    return {
        "modification": lambda: result("adjust", part="modification"),
        "further": lambda: result("adjust", part="further"),
        "comparisons": lambda: result("pool", part="comparisons"),
        "regimens": lambda: result("pool", part="regimens"),
        "tailoring": lambda: result("pool", part="tailoring"),
        "regimen_methods": lambda: result("regimen_grid_pool"),
        "sensitivity": lambda: result("compare_variants"),
        "calibration": lambda: result("summarise_redraws"),
    }[part]()


def report_sections():
    """The optional sections that this run asks for, or that are already in the folder and still hold."""
    targets = workflow.dag_settings.targets
    asked = sections_asked | {part for part in OPTIONAL_SECTIONS if getattr(rules, part).rule.name in targets}
    return [part for part in OPTIONAL_SECTIONS if part in asked or plainly(driver.is_valid)(part)]


def report_tables(w):
    return [tables_of(part) for part in (*get_args(Part), *w.sections.split("-")[1:])]


def report_record(w):
    sources = jobs.sources(report_tables(w))
    return inputs.provenance() | {"source": fingerprint(sources), "source_by_step": sources}


def fit_files(folder):
    questions = [one for part in get_args(Part) for one in settings.questions(part)]
    return {one: f"private/patients/{folder}/{label(one)}.parquet" for one in questions}


def tables(part):
    names = [name for name in TABLES[part] if name != "truth" or settings.truth]
    return [folder + table_file(name) for folder in ("", "private/") for name in names]


def published(part, *names):
    """A part's outputs. Figures are known only once drawn, so `--delete-all-output` finds them on record."""
    if part in driver.records and any(word.startswith("--delete-all") for word in sys.argv):
        names = {*names, *driver.records[part].files, f"private/published/{part}.json"}
    return [str(layout.root / name) for name in names]


def outputs(*parts):
    return [str(path) for part in parts for path in getattr(rules, f"publish_{part}").output]


def everything(*sections):
    sections_asked.update(sections)
    parts = (
        "modification",
        "comparisons",
        "regimens",
        "report",
        "cohort",
        "imputed",
        "scores",
        "predictions",
    )
    return outputs(*parts, *report_sections())


onsuccess:
    for what, name in (("The report is", REPORT), ("The tables are in", "tables")):
        if (path := layout.root / name).exists():
            atexit.register(print, what, path.absolute(), file=sys.stderr)  # after Snakemake's last words
