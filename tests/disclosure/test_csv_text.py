import csv
import io
import re

import pandas as pd
import pytest

from ipd_tmle.disclosure.csv_text import csv_text


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "\t1", "\r=1+1"])
def test_a_formula_is_written_as_text(text):
    header, row = csv.reader(io.StringIO(csv_text(pd.DataFrame({text: [text], "n": [-1.5]})), newline=""))
    assert header[0] == row[0] == "'" + re.sub("\r", " ", text)
    assert row[1] == "-1.5"


@pytest.mark.parametrize("text", ["-1", "a=b", "NA", "01", 'say "x", twice\nover', "北京"])
def test_other_text_is_written_as_it_is(text):
    assert list(csv.reader(io.StringIO(csv_text(pd.DataFrame({"a": [text]})))))[1] == [text]
