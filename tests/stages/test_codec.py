from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ipd_tmle.config.regimens import Regimens
from ipd_tmle.errors import InputError
from ipd_tmle.imputation.model import Imputation
from ipd_tmle.intake.extract import Value
from ipd_tmle.stages.codec import decode, fingerprint, load, store


@dataclass
class Holder:
    value: object


def test_different_values_differ():
    values = [None, "None", 1, "1", 1.0, True, [], [[]], ["a", "b"], ["ab"], [["a"], "b"], [["a", "b"]]]
    values += [range(2), range(1, 2), {"a": 1, "b": 2}, {"b": 2, "a": 1}, Holder(1), Holder(2)]
    values += [np.zeros(4), np.zeros((2, 2)), np.zeros(4, dtype=int), Regimens(top=3), Regimens(top=4)]
    assert len(set(map(fingerprint, values))) == len(values)


def test_the_middle_of_a_long_array_counts():
    matrix = np.arange(20_000.0).reshape(100, 200)
    assert fingerprint(matrix) != fingerprint(np.where(matrix == 10_100, 0, matrix))


@pytest.mark.parametrize("value", [object(), np.array([{}])])
def test_what_cannot_be_hashed_by_content_is_refused(value):
    with pytest.raises(TypeError, match="cannot be stored"):
        fingerprint([value])


@pytest.fixture
def again(tmp_path):
    def stored_and_loaded(value):
        store(tmp_path / "value.zip", value)
        return load(tmp_path / "value.zip")

    return stored_and_loaded


def test_plain_values_and_records_come_back_as_they_were(again):
    values = [None, "é'\n", 1, 0.1, float("inf"), True, b"\0", (1, [2]), {(1, "a"): {3}}, range(2, 5)]
    values += [Path("a b"), np.float32(0.1), np.bool_(True), Value("a", "1"), Regimens(compare=[["A"], []])]
    assert repr(again(values)) == repr(values)


def test_arrays_keep_their_values_types_and_layout_and_equal_ones_are_stored_once(again, tmp_path):
    matrix = np.random.default_rng(1).normal(size=(100, 50))
    arrays = [matrix.T, matrix[::2, 1], np.zeros((0, 3), int), np.array(["a", "bc"]), np.array(np.nan)]
    found = again(Imputation(dict(enumerate(arrays * 3)), {}))
    for before, after in zip(arrays * 3, found.draws.values(), strict=True):
        np.testing.assert_array_equal(after, before, strict=True)
        assert after.flags.fnc == before.flags.fnc
    assert (tmp_path / "value.zip").stat().st_size < 1.5 * matrix.nbytes


def test_tables_keep_their_types_and_blanks(again):
    columns = {
        "text": ["a", None, "NA"],
        "count": pd.array([1, None, 3], "Int64"),
        "flag": pd.array([True, None, False], "boolean"),
        "mixed": [1, "<5", None],
        "number": [0.1, np.nan, -np.inf],
        "level": pd.Categorical(["b", None, "a"], categories=["b", "a", "unused"], ordered=True),
    }
    table = pd.DataFrame(columns)
    for one in (table, table.iloc[:0], table.iloc[[2, 2, 0]], pd.DataFrame(columns=["a"])):
        pd.testing.assert_frame_equal(again(one), one)


def test_a_file_that_is_cut_short_or_altered_anywhere_is_never_misread(tmp_path):
    path, value = tmp_path / "value.zip", {"name": np.arange(4.0)}
    store(path, value)
    content = path.read_bytes()
    for k in range(len(content)):
        for damaged in (content[:k], content[:k] + bytes([content[k] ^ 1]) + content[k + 1 :]):
            path.write_bytes(damaged)
            try:
                assert fingerprint(load(path)) == fingerprint(value)
            except InputError:
                assert not path.exists()


@pytest.mark.parametrize("name", [("os", "system"), ("ipd_tmle.stages.files", "write_whole")])
def test_a_file_can_name_only_the_packages_own_records(name):
    with pytest.raises(TypeError, match="not one of this package's records"):
        decode(["record", *name, ["dict"]], {})


def test_only_the_wanted_keys_of_a_mapping_are_loaded(tmp_path):
    fits = {name: {"large": np.full(5000, k), "small": np.arange(k)} for k, name in enumerate("abc")}
    store(tmp_path / "fits.zip", fits)
    found = load(tmp_path / "fits.zip", wanted=lambda name: name == "b")
    assert fingerprint(found) == fingerprint({"b": fits["b"]})
