import pickle

import pytest

from tests.document.conftest import create_document_factory
from wikidump.document.rules.loader import DIRECTORY, load_rules
from wikidump.errors import WikidumpError


def create_factory(tmp_path, rules, redirects=None):
    file = tmp_path / "mine.toml"
    file.write_text(rules, encoding="utf-8")
    return create_document_factory("en", load_rules("en", [file]), redirects or {})


@pytest.mark.parametrize("language", sorted(file.stem for file in DIRECTORY.glob("*.toml")))
def test_shipped_rules_load_and_survive_pickling(language):
    rules = pickle.loads(pickle.dumps(load_rules(language)))
    assert {"Convert", "Small_caps"} <= rules.templates.keys()
    assert create_document_factory("en", rules, {})("{{nowrap|a}}").plain_text == "a"


def test_a_users_rules_add_and_override(tmp_path):
    parse = create_factory(
        tmp_path,
        """[templates]
        nowrap = ""
        "my ship|boat-*" = ["{1|name:upper}[ ({2})]", "a ship"]
        """,
    )
    page = parse("{{nowrap|x}}{{My_ship|ann|1900}}, {{boat-x|name=b}}, {{my ship}}")
    assert page.plain_text == "ANN (1900), B, a ship"


def test_redirects_lead_to_rules_and_names(tmp_path):
    parse = create_factory(tmp_path, "", {"Nw": "Nowrap", "Small": "Renamed"})
    page = parse("{{nw|a}} {{Template:small|b}}")
    assert page.plain_text == "a b"
    assert [name for name, _ in page.templates] == ["Nowrap", "Renamed"]


def test_only_templates_of_the_prose_without_a_rule_count_as_dropped(tmp_path):
    parse = create_factory(tmp_path, "")
    page = parse("{{a|{{b}}}} {{a}} {{sfn|x}} {{nowrap|{{c}}}}<ref>{{d}}</ref>")
    assert page.dropped_templates == {"A": 2, "C": 1}


def test_a_users_pattern_may_leave_arguments_out(tmp_path):
    parse = create_factory(tmp_path, '[templates]\nx = "{1:number}"')
    assert parse("{{x|1000|b|c=5}}").plain_text == "1,000"


def test_a_pattern_is_not_code(tmp_path):
    parse = create_factory(tmp_path, '[templates]\nx = "a[{1.__class__}]{2}"')
    assert parse("{{x|b|{1} c}}").plain_text == "a{1} c"


def test_a_rule_that_repeats_its_argument_has_bounded_output(tmp_path):
    parse = create_factory(tmp_path, '[templates]\nx = "{1}{1}{1}"')
    assert len(parse("{{x|" * 25 + "a" + "}}" * 25).plain_text) < 2000


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('[templates]\nx = "{1"', "entry 'x'.*Pair it"),
        ('[templates]\nx = "{}"', "entry 'x'.*names no argument"),
        ('[templates]\nx = "{1:loud}"', "entry 'x'.*Use one of number"),
        ("[templates]\nx = 3", "entry 'x'.*write a pattern"),
        ('[templates]\nx = { renderer = "eval" }', "entry 'x'.*Use one of convert"),
        ('[templates]\n"Template:x" = "a"', "entry 'Template:x'.*without its namespace"),
        ('x = "{1}"', r"entry 'x'.*\[templates\]"),
        ("[templates]\nx = {1}", "line 2.*Write TOML"),
    ],
)
def test_an_error_names_the_file_the_entry_and_the_remedy(tmp_path, rules, message):
    with pytest.raises(WikidumpError, match=f"mine.toml.*{message}"):
        create_factory(tmp_path, rules)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(WikidumpError, match=r"absent\.toml"):
        load_rules("en", [tmp_path / "absent.toml"])
