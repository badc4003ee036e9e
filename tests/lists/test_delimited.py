import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikidump.lists import delimited

VALUE = st.sampled_from(["a", "é b ", '"a"', 'a,"b"', '"a', 'a"', ";|", "#1"])


@pytest.mark.parametrize("delimiter", ",;|")
@given(st.lists(st.lists(VALUE, min_size=2, max_size=2)), st.sampled_from(["\n", "\r\n", "\r"]))
def test_written_rows_round_trip_with_their_line_numbers(delimiter, rows, newline):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter, lineterminator=newline).writerows(rows)
    text.seek(0)
    header = delimited.Header(1, ["title", "note"], delimiter)
    assert list(delimited.iter_rows("file", text, header)) == list(enumerate(rows, 2))
