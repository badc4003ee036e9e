import unicodedata

import pytest

from wikidump.site.appendices import get_appendix_headings
from wikidump.site.facts import get_language_prefixes


@pytest.mark.parametrize(
    ("language", "heading"),
    [
        ("en", "External links"),
        ("de", "Einzelnachweise"),
        ("fur", "Bibliografie"),
        ("no", "Eksterne lenker"),
        ("be-x-old", "Вонкавыя спасылкі"),
        ("sr-Cyrl", "Види још"),
        ("sr", "Vidi još"),
        ("zh-Hans", "参考文献"),
        ("zh", "參考文獻"),
        ("wuu", "参考资料"),
    ],
)
def test_appendix_is_listed(language, heading):
    assert heading in get_appendix_headings(language)


@pytest.mark.parametrize("heading", ["Gallery", "History", "Works", "Weblinks"])
def test_other_heading_is_not(heading):
    assert heading not in get_appendix_headings("en")


def test_unknown_language_has_none():
    assert get_appendix_headings("xx") == frozenset()


def test_many_languages_have_headings_in_the_form_that_mediawiki_saves():
    lists = set(map(get_appendix_headings, get_language_prefixes())) - {frozenset()}
    assert len(lists) >= 60
    for heading in frozenset.union(*lists):
        assert heading == unicodedata.normalize("NFC", " ".join(heading.split()))
