"""A commented config, drafted from the data. No drug or covariate is chosen for the user."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from json import dumps
from pathlib import Path

import numpy as np

from ipd_tmle.config import limits
from ipd_tmle.config.data import Covariate, FileOptions, ReadOptions
from ipd_tmle.config.text import counted, tidy
from ipd_tmle.errors import InputError
from ipd_tmle.intake.covariates import is_continuous
from ipd_tmle.intake.drugs import abbreviations
from ipd_tmle.intake.extract import Extract, check_size
from ipd_tmle.intake.files import data_files
from ipd_tmle.intake.header import TITLE_LIMIT, header_key
from ipd_tmle.intake.read import extract_columns, locate_tables, visible
from ipd_tmle.intake.sources import Frame
from ipd_tmle.intake.spellings import NO, RESISTANT, SUSCEPTIBLE, natural_order
from ipd_tmle.intake.table import Column, stack
from ipd_tmle.intake.values import is_missing, parse_numbers

_STUDY_WORDS = ("study", "trial", "cohort", "cent(re|er)", "country", "hospital", "redcapdataaccessgroup")
_VISIT_WORDS = ("redcapeventname", "redcaprepeatinstrument", "visit", "event", "timepoint")
_OUTCOME_WORDS = ("outcomes?", "results?")
_RESISTANCE_WORDS = "res|resistance|resistant|dst|r"
_VALUES_SHOWN = 8


@dataclass(frozen=True)
class _Profile:
    """A column, and its values that are not missing."""

    name: str
    column: Column
    seen: Column
    counts: Mapping[str, int]  # by spelling, in natural order

    @property
    def words(self) -> set[str]:
        return set(self.seen.keys)

    @property
    def is_numeric(self) -> bool:
        return len(self.counts) > _VALUES_SHOWN and is_continuous(Covariate(), self.seen)

    @property
    def is_susceptibility(self) -> bool:
        return bool(self.words & RESISTANT and self.words & SUSCEPTIBLE) and len(self.words) <= _VALUES_SHOWN

    @property
    def may_be_drug(self) -> bool:
        says_no = any(word in NO - {"f"} or word.startswith(("not ", "none")) for word in self.words)
        counts_up = len(self.words) > 3 and all(map(str.isdigit, self.words))
        return self.words == {"1", "2"} or (says_no and 1 < len(self.words) <= 6 and not counts_up)

    def __str__(self) -> str:
        if self.is_numeric and not np.isnan(numbers := parse_numbers(self.seen)[0]).all():
            holds = f"{np.nanmin(numbers):g} to {np.nanmax(numbers):g}"
        elif len(self.counts) <= _VALUES_SHOWN:
            holds = ", ".join(f"{_yaml(value[:30])} ({count:,})" for value, count in self.counts.items())
        else:
            holds = f"{len(self.counts):,} different values"
        missing = len(self.column.position) - len(self.seen.position)
        lacking = sum(self.name not in extract.columns for extract in self.column.extracts)
        parts = (holds, missing and f"{missing:,} missing", lacking and f"not in {counted(lacking, 'table')}")
        return "; ".join(part for part in parts if part)


def _yaml(text: str) -> str:
    """Text as YAML reads it back, on one line."""
    if re.fullmatch(r"\w([\w ./-]*\w)?", text) and text.lower() != "null":
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in dumps(text, ensure_ascii=False))


def _yaml_list(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(_yaml, texts))}]"


def _read_everything(paths: Sequence[Path]) -> tuple[list[Extract], list[str]]:
    """Every named column of each file's widest tables."""
    bare = ReadOptions((), (), None, True, FileOptions(), {})
    chosen = []
    for path in paths:
        located = visible(locate_tables(path, bare))
        widest = max(located, key=lambda one: one.width)
        keys = set(map(header_key, filter(str.strip, widest.header)))
        for one in located:
            if 2 * len(keys & set(map(header_key, one.header))) > len(keys):
                unreadable = one.table.unreadable if isinstance(one.table, Frame) else {}
                found = {
                    tidy(name): [at]
                    for at, name in enumerate(one.header)
                    if tidy(name) and name not in unreadable
                }
                chosen.append((extract_columns(replace(one, found=found), bare), one.goes_on))
        check_size(sum(len(extract.rows) for extract, _ in chosen), "In all the files")
    if not (readable := [extract for extract, _ in chosen if len(extract.rows)]):
        hint = f" {TITLE_LIMIT}" * any(goes_on for _, goes_on in chosen)
        raise InputError(f"{paths[0]} has no header with patients below it. Give a table of patients.{hint}")
    return _one_spelling(readable)


def _one_spelling(extracts: Sequence[Extract]) -> tuple[list[Extract], list[str]]:
    """Headers that are spelt nearly alike are one column, unless some table has both."""
    twofold = {
        key
        for extract in extracts
        for key, count in Counter(map(header_key, extract.columns)).items()
        if count > 1
    }
    names: dict[str, str] = {}

    def spelt(name: str) -> str:
        return names.setdefault(name if header_key(name) in twofold else header_key(name), name)

    renamed = [
        replace(one, columns={spelt(name): cells for name, cells in one.columns.items()}) for one in extracts
    ]
    return renamed, list(names.values())


def _profile(name: str, column: Column) -> _Profile:
    seen = column.rows(~is_missing(column, ()))
    spelling, counts = seen.spellings(), Counter[str]()
    for key, count in zip(seen.keys, seen.counts.tolist(), strict=True):
        counts[key] += count
    return _Profile(
        name, column, seen, {spelling[key]: counts[key] for key in sorted(counts, key=natural_order)}
    )


def _named_like(profiles: Sequence[_Profile], words: Sequence[str]) -> _Profile | None:
    patterns = (f"(treatment|final)?{word}(id|name|code|no)?" for word in words)
    return next(
        (one for pattern in patterns for one in profiles if re.fullmatch(pattern, header_key(one.name))), None
    )


def _names_patients(one: _Profile, visit: _Profile | None, profiles: Sequence[_Profile]) -> bool:
    """Whether a column such as `study_id` is the patient's identifier, who may have a row for each visit."""
    if one is profiles[0] and any(header_key(other.name).startswith("redcap") for other in profiles[1:]):
        return not header_key(one.name).startswith("redcap")  # REDCap exports the record's identifier first
    if len(one.counts) < 5:
        return False
    rows = len(one.column.position)
    if visit and len(set(zip(one.column.position, visit.column.position, strict=True))) > 0.9 * rows:
        return True
    return bool(np.median(list(one.counts.values())) <= 3)


def draft_config(patterns: Sequence[str]) -> str:
    paths = data_files(patterns)
    extracts, names = _read_everything(paths)
    profiles = [_profile(name, column) for name, column in stack(extracts, names).items()]
    visit, outcome = _named_like(profiles, _VISIT_WORDS), _named_like(profiles, _OUTCOME_WORDS)
    candidates = [one for one in profiles if _named_like([one], _STUDY_WORDS)]
    identifiers = [one for one in candidates if _names_patients(one, visit, profiles)]
    study = _named_like(
        [one for one in candidates if not any(one is other for other in identifiers)], _STUDY_WORDS
    )
    rest = [one for one in profiles if one is not study and one is not outcome]
    patients = sum(len(extract.rows) for extract in extracts)
    lines = [
        f"# A draft from {counted(patients, 'row')} and {counted(len(profiles), 'column')}.",
        "# Fill in the blanks and remove the # before each drug and covariate that you want. Then run",
        "#   ipd-tmle check --configfile THIS_FILE",
        "# and follow its messages. The counts in the comments are not masked: delete them before sharing.",
        "",
        f"data: {_yaml(patterns[0]) if len(patterns) == 1 else _yaml_list(patterns)}",
        f"results: {_yaml('results/' + (paths[0].stem if len(paths) == 1 else 'analysis'))}",
        "",
        *_study_lines(study, extracts, len(paths)),
        f"# patient_id: {_yaml(identifiers[0].name) if identifiers else 'COLUMN'}"
        "  # to check that nobody appears twice in a study",
        "",
        *_outcome_lines(outcome),
        "",
        *_drug_lines(rest),
        "",
        *_covariate_lines(rest, study),
        "",
        "# include: {COLUMN: {min: 18}, OTHER: [value, value]}  # inclusion criteria",
        *(
            [f"# If a patient has several rows, keep one with `include`. {_yaml(visit.name)}: {visit}"]
            if visit
            else []
        ),
        "# modifiers: []  # by default every covariate and every other drug; fewer terms leave more power",
        "# analyse: []  # by default every drug; the rest still serve as confounders",
        "",
        "imputations: 20",
        "seed: 1",
    ]
    return "\n".join(lines) + "\n"


def _study_lines(study: _Profile | None, extracts: Sequence[Extract], files: int) -> Iterator[str]:
    if study:
        yield f"study: {_yaml(study.name)}  # a guess: {len(study.column.spellings()):,} studies"
        if len(extracts) > files == 1:
            yield f"sheet: {_yaml_list([extract.sheet for extract in extracts])}  # remove any that is a copy"
    elif len(extracts) > 1:
        kind = "sheet" if len(extracts) > files else "file"
        yield f"study_from: {kind}  # each {kind} is a study; or replace this line by `study: COLUMN`"
    else:
        yield "study:  # the column that says which study or centre each patient is from"


def _outcome_lines(outcome: _Profile | None) -> Iterator[str]:
    yield "outcome:"
    if outcome:
        yield f"  column: {_yaml(outcome.name)}  # a guess: {outcome}"
    else:
        yield "  column:  # the columns and their values are listed under `covariates`"
    if outcome and outcome.is_numeric:
        yield "  type: continuous"
        return
    yield "  success: []  # the values that count as success; both lists may stay empty for a yes/no column"
    yield "  failure: []"
    yield "  missing: []  # codes for no outcome, beside blanks; these patients are excluded and counted"
    yield "  # type: continuous  # for a measurement"


def _drug_lines(profiles: Sequence[_Profile]) -> Iterator[str]:
    candidates = [one for one in profiles if one.may_be_drug and not one.is_susceptibility]
    tests = {}
    for drug in candidates:
        name = re.escape(header_key(drug.name))
        pattern = f"({_RESISTANCE_WORDS}){name}|{name}({_RESISTANCE_WORDS})"
        tests[drug.name] = [one.name for one in profiles if re.fullmatch(pattern, header_key(one.name))]
    yield "# Columns that could say who took a drug. List every drug used: each confounds the others."
    yield "# Options: label, resistance (a column), taken and not_taken (values), missing (values), and"
    yield "# when_missing (not_taken or exclude). Several columns as one drug: name: {column: [A, B]}."
    yield "drugs:"
    for drug in candidates:
        if not any(drug.name in named for named in tests.values()):
            options = f"resistance: {_yaml(tests[drug.name][0])}" if tests[drug.name] else ""
            yield f"  # {_yaml(drug.name)}: {{{options}}}  # {drug}"
    for one in profiles:
        if items := _listed_drugs(one):
            yield f"# {_yaml(one.name)} seems to list drugs: {', '.join(map(_yaml, items))}."
            yield "# To use it, name each under `drugs` or `ignore`, and remove the # below."
            yield f"# drug_list: {{column: {_yaml(one.name)}, ignore: []}}"


def _listed_drugs(one: _Profile) -> list[str]:
    """The items of a column in which most cells hold several short words, drawn from few."""
    lists = [abbreviations(word) for word in list(one.counts)[:2000]]
    items = sorted({item for found in lists for item in found})
    is_short = all(len(item) <= 12 and item[0].isalpha() for item in items)
    several = 2 * sum(len(found) > 1 for found in lists) > len(lists)
    recur = sum(map(len, lists)) >= 2 * len(items)
    return items if is_short and several and recur and 2 < len(items) <= limits.DRUGS else []


def _covariate_lines(profiles: Sequence[_Profile], study: _Profile | None) -> Iterator[str]:
    by_study = [one for one in profiles if study and _constant_within(one, study)]
    yield "# One value a study, such as its year or country: what may decide which drugs a study had."
    yield "study_covariates:"
    yield from map(_covariate_line, by_study)
    yield ""
    yield "# Choose only what was measured BEFORE treatment and may affect both the drugs and the outcome."
    yield "# Blanks are imputed. Options: label, type (binary, continuous or categorical),"
    yield "# reference (a level), levels, missing (values), range ([min, max]), only_if ({sex: [female]})."
    yield "covariates:"
    yield from (_covariate_line(one) for one in profiles if not any(one is other for other in by_study))


def _covariate_line(one: _Profile) -> str:
    return f"  # {_yaml(one.name)}: {{}}  # {one}"


def _constant_within(one: _Profile, study: _Profile) -> bool:
    seen = ~is_missing(one.column, ())
    studies = study.column.position[seen].astype(np.int64)
    pairs = np.unique(studies * len(one.column.values) + one.column.position[seen])
    return len(one.counts) > 1 and len(pairs) == len(np.unique(studies)) < seen.sum() / 2
