"""Loads the shipped template rules and the user's from TOML files."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wikidump.document.rules.locale_format import LocaleFormat
from wikidump.document.rules.patterns import Pattern
from wikidump.document.rules.renderers import RENDERERS
from wikidump.errors import WikidumpError
from wikidump.site.facts import get_language_codes
from wikidump.site.titles import capitalize_first, normalize_underscores
from wikidump.wikitext.braces import Arguments
from wikidump.wikitext.nodes import replace_markers

DIRECTORY = Path(__file__).parent / "data"
TABLES = ("templates", "functions")

# Returns the wikitext to display, or an empty string if it does not apply to the arguments.
type Alternative = Callable[[Arguments, LocaleFormat], str]
# The alternatives are tried in order. An empty rule is for a template that displays no prose.
type Rule = tuple[Alternative, ...]


@dataclass
class TemplateRules:
    templates: dict[str, Rule] = field(default_factory=dict)
    families: dict[str, Rule] = field(default_factory=dict)  # by name prefix
    functions: dict[str, Rule] = field(default_factory=dict)

    def find(self, name: str) -> Rule | None:
        """The rule for a stored template title, or else that of its longest matching prefix."""
        name = capitalize_first(name)
        if name in self.templates:
            return self.templates[name]
        prefixes = [prefix for prefix in self.families if name.startswith(prefix)]
        return self.families[max(prefixes, key=len)] if prefixes else None


def load_rules(language: str, user_files: Sequence[Path] = ()) -> TemplateRules:
    """The common rules, then the language's, then each user file's. A later rule overrides.

    Shipped patterns are strict: they do not apply to a call whose content they would partly omit.
    """
    shipped = {file.stem: file for file in DIRECTORY.glob("*.toml")}
    codes = ["common", *reversed(get_language_codes(language))]
    rules = TemplateRules()
    for file in [*(shipped[code] for code in codes if code in shipped), *user_files]:
        for table, entries in _read_tables(file).items():
            for names, value in entries.items():
                try:
                    _add_rule(rules, table, names, _parse_rule(value, file not in user_files))
                except ValueError as error:
                    raise WikidumpError(f"{file}, entry {names!r}: {error}.") from None
    return rules


def _read_tables(file: Path) -> dict[str, dict[str, object]]:
    try:
        tables = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise WikidumpError(f"{file}: {error.strerror}. Give the path of a rules file.") from None
    except (ValueError, RecursionError) as error:
        raise WikidumpError(
            f"{file}: {error}. Write TOML in UTF-8, with names and patterns in quotes."
        ) from None
    for name, table in tables.items():
        if name not in TABLES or not isinstance(table, dict):
            raise WikidumpError(f"{file}, entry {name!r}: put rules under the line [templates].")
    return tables


def _add_rule(rules: TemplateRules, table: str, names: str, rule: Rule) -> None:
    for written in names.split("|"):
        name = normalize_underscores(written)
        if not name.rstrip("*") or name.lower().startswith("template:"):
            raise ValueError("write each template's name, without its namespace")
        if table == "functions":
            rules.functions[name.lower() if name.endswith(":") else name] = rule
        elif name.endswith("*"):
            rules.families[capitalize_first(name[:-1])] = rule
        else:
            rules.templates[capitalize_first(name)] = rule


def _parse_rule(value: object, is_strict: bool) -> Rule:
    values = value if isinstance(value, list) else [value]
    return tuple(_parse_alternative(value, is_strict) for value in values if value != "")


def _parse_alternative(value: object, is_strict: bool) -> Alternative:
    if isinstance(value, str):
        return Pattern(replace_markers(value), is_strict)
    if not isinstance(value, dict) or list(value) != ["renderer"]:
        raise ValueError(
            'write a pattern such as "{1}", a list of patterns, or { renderer = "convert" }, '
            "and put a name with a dot in quotes"
        )
    if (renderer := RENDERERS.get(str(value["renderer"]))) is None:
        raise ValueError(f"unknown renderer in {value}. Use one of {', '.join(RENDERERS)}")
    return renderer
