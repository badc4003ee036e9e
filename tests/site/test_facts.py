import json

import pytest

from wikidump.site import facts


@pytest.mark.parametrize(
    ("language", "wiki", "name", "namespace"),
    [
        ("en", "enwiki", "WT", 5),
        ("de", "dewiki", "Bild", 6),
        ("it", "itwiki", "Immagine", 6),
        ("it", "itwiki", "Image", 6),
        ("it", "itwiki", "Modulo", 828),
        ("it", "itwiki", "WP", 4),
        ("fur", "furwiki", "Immagine", 6),  # an alias of its fallback
        ("pl", "plwiki", "Dyskusja użytkowniczki", 3),  # a feminine form
        ("ku", "kuwiki", "پەڕگە", 6),  # the name in another script variant
        ("sr-Cyrl", "", "Датотека", 6),
        ("zh-Hans", "", "分类", 14),
        ("nb", "nowiki", "Fil", 6),
        ("gsw", "alswiki", "Datei", 6),
        ("nap-x-tara", "roa_tarawiki", "Categoria", 14),
        ("xx", "", "TimedText", 710),
    ],
)
def test_name_reaches_namespace(language, wiki, name, namespace):
    assert facts.get_namespace_names(language, wiki)[name] == namespace


@pytest.mark.parametrize(
    ("language", "wiki", "name"),
    [
        ("fur", "furwiki", "Categoria"),  # the fallback's name, which Friulian replaces
        ("it", "itwiki", "WT"),
        ("en", "enwiktionary", "Wikipedia"),
        ("en", "simplewiki", "Draft"),
        ("en", "enwiki", "Datei"),
        ("en", "enwiki", ""),
    ],
)
def test_name_is_no_namespace(language, wiki, name):
    assert name not in facts.get_namespace_names(language, wiki)


def test_unknown_language_has_the_canonical_names():
    assert facts.get_namespace_names("xx", "xxwiki") == facts.get_namespace_names("en", "")


@pytest.mark.parametrize("wiki", ["dewiki", "itwiki"])
def test_callers_get_their_own_copy(wiki):
    facts.get_namespace_names("it", wiki).clear()
    assert facts.get_namespace_names("it", wiki)["File"] == 6


def test_names_from_language_files_hold_on_real_wikis(shared):
    files = sorted((shared / "data" / "siteinfo").glob("*.json"))
    assert files
    for file in files:
        site = json.loads(file.read_bytes())["query"]
        real = facts.get_namespace_names("", site["general"]["wikiid"])
        real = {name.lower(): namespace for name, namespace in real.items()}
        for name, namespace in facts.get_namespace_names(site["general"]["lang"], "").items():
            # A wiki that renames its user namespace drops the language's feminine forms.
            if namespace not in (2, 3):
                assert real.get(name.lower()) == namespace, (file.name, name)


@pytest.mark.parametrize(
    ("wiki", "language"),
    [
        ("frwiki", "fr"),
        ("simplewiki", "en"),
        ("nowiki", "nb"),
        ("zh_yuewiki", "yue"),
        ("be_x_oldwiki", "be-tarask"),
        ("alswiki", "gsw"),
        ("commonswiki", "en"),
        ("elwikivoyage", "el"),
        ("dewiktionary", "de"),
        ("arwikimedia", "es"),
        ("my_own_site", "en"),
        ("", "en"),
    ],
)
def test_language_of(wiki, language):
    assert facts.get_content_language(wiki) == language


def test_magic_words_hold_local_fallback_and_english_aliases():
    assert {"mini", "thumb"} <= set(facts.get_magic_words("de")["img_thumbnail"])
    assert {"#WEITERLEITUNG", "#REDIRECT"} <= set(facts.get_magic_words("gsw")["redirect"])
    assert facts.get_magic_words("xx")["img_width"] == ("$1px",)
    assert facts.get_magic_words("xx")["disambiguation"] == ("__DISAMBIG__",)


def test_prefixes():
    assert {"fr", "zh-min-nan", "simple"} <= facts.get_language_prefixes()
    assert {
        "wikt",
        "w",
        "commons",
        "doi",
    } <= facts.get_interwiki_prefixes() - facts.get_language_prefixes()
    assert facts.get_language_prefixes() < facts.get_interwiki_prefixes()
    assert all(prefix == prefix.lower() for prefix in facts.get_interwiki_prefixes())


@pytest.mark.parametrize(
    ("wiki", "prefixes"),
    [
        ("enwiki", {"en", "w"}),
        ("itwiki", {"it"}),
        ("zhwiki", {"zh", "zh-cn", "zh-tw"}),
        ("zh_yuewiki", {"zh-yue"}),
        ("enwiktionary", {"en"}),
        ("my_own_site", set()),
    ],
)
def test_own_prefixes(wiki, prefixes):
    assert facts.get_local_prefixes(wiki) == prefixes
