import re
import sys

import pytest

from wikidump.site.character_sets import compile_scanner


@pytest.mark.parametrize(
    "negated", ["[^{}<]", r"[^\s\[\]\\^-]", r"[^\x00-\x1f\ud800-\udfff\uffff]"]
)
def test_a_rewritten_set_matches_the_same_characters(negated):
    characters = "".join(map(chr, range(sys.maxunicode + 1)))
    scanner = compile_scanner(negated)
    assert "[^" not in scanner.pattern
    assert scanner.sub("", characters) == re.sub(negated, "", characters)
