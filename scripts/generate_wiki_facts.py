"""Regenerate languages.tsv, wikis.tsv and common.tsv in wikidump/site/data.

Needs `php` and a MediaWiki tree (Debian: apt-get install mediawiki php-cli). Each SITEINFO is a
Wikipedia's answer to api.php?action=query&meta=siteinfo&format=json&formatversion=2
&siprop=general|namespaces|namespacealiases|magicwords|interwikimap|doubleunderscores.
"""

import argparse
import calendar
import gzip
import json
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wikidump.site.data import DIRECTORY
from wikidump.site.facts import LANGUAGE_EDITION

Json = dict[str, Any]

# MediaWiki keeps these lists as PHP variables, which only PHP reads reliably.
EXPORT = r"""
define('MEDIAWIKI', true);
foreach (['autoload.php', 'vendor/autoload.php', 'includes/AutoLoader.php', 'includes/Defines.php']
    as $file) require_once $file;
function variables($file) { include $file; return get_defined_vars(); }
foreach (glob('languages/messages/Messages*.php') as $file)
    $messages[strtr(strtolower(substr(basename($file, '.php'), 8)), '_', '-')] = variables($file);
foreach (glob('includes/language/converters/*Converter.php') as $file) {
    $converter = (new ReflectionClass(basename($file, '.php')))->newInstanceWithoutConstructor();
    $variants[$converter->getMainCode()] = $converter->getLanguageVariants();
}
echo json_encode([
    'version' => MW_VERSION, 'messages' => $messages, 'variants' => $variants,
    'scribunto' => variables('extensions/Scribunto/Scribunto.namespaces.php'),
    'deprecated' => LanguageCode::getDeprecatedCodeMapping(),
    'bcp47' => LanguageCode::getNonstandardLanguageCodeMapping(),
], JSON_FORCE_OBJECT | JSON_THROW_ON_ERROR);
"""
WORDS = {"redirect", "formatnum", "defaultsort", "displaytitle"}
# TimedMediaHandler runs on Wikimedia's wikis but is not shipped with MediaWiki.
TIMED_TEXT = {"TimedText": 710, "TimedText talk": 711}
PROJECT = {"Project": 4, "Project talk": 5}
LAST_CORE_NAMESPACE = 15
# Kazakh lost its converter after MediaWiki 1.39, and English has one only for testing.
RETIRED_CONVERTERS = {"en", "kk"}
# A link trail is a PHP regex of two groups: the trail, and the remaining text.
LINK_TRAIL = re.compile(r"/\^\((?P<trail>.*)\)\(\.\*\)\$/\w*", re.DOTALL)
PHP_CODE_POINT = re.compile(r"\\x\{(?P<digits>[0-9A-Fa-f]+)\}")


class MediaWiki:
    """MediaWiki's language files, merged along fallbacks as its LocalisationCache does."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.export: Json = json.loads(subprocess.check_output(["php", "-r", EXPORT], cwd=root))

    def get_fallback_chain(self, code: str) -> list[str]:
        fallback = self.export["messages"].get(code, {}).get("fallback") or ""
        return [code, *fallback.replace(",", " ").split(), "en"]

    def get_settings(self, code: str, name: str) -> list[Json]:
        """Each value of a variable along the fallback chain, nearest first."""
        files = (self.export["messages"].get(link, {}) for link in self.get_fallback_chain(code))
        return [file[name] for file in files if file.get(name) is not None]

    def merge_settings(self, code: str, name: str) -> Json:
        modules = self.export["scribunto"].get(name, {})
        tables = self.get_settings(code, name) + [
            modules.get(link, {}) for link in self.get_fallback_chain(code)
        ]
        return {key: value for table in reversed(tables) for key, value in table.items()}

    def get_namespaces(self, code: str) -> dict[str, int]:
        # A fallback's name for a namespace is no alias: it works only where none nearer exists.
        variants = {} if code in RETIRED_CONVERTERS else self.export["variants"].get(code, {})
        names = self.merge_settings(code, "namespaceAliases")
        for genders in self.get_settings(code, "namespaceGenderAliases")[:1]:
            names |= {form: key for key, forms in genders.items() for form in forms.values()}
        for variant in [*variants.values(), code]:
            names |= {
                name: key for key, name in self.merge_settings(variant, "namespaceNames").items()
            }
        known = self.merge_settings("en", "namespaceNames").keys() | map(str, PROJECT.values())
        return {
            name.replace("_", " "): int(key)
            for name, key in names.items()
            # `$1` is the project's name, which differs from wiki to wiki.
            if name and "$1" not in name and str(key) in known
        }

    def get_magic_words(self, code: str) -> dict[str, list[str]]:
        words: dict[str, list[str]] = {}
        for table in self.get_settings(code, "magicWords"):
            for word, entry in table.items():
                _case_sensitive, *aliases = entry.values()
                words.setdefault(word, []).extend(aliases)
        return words

    def get_months(self, code: str) -> list[list[str]]:
        """Plain and genitive names, from the language's own messages or its main script's."""
        for link in self.get_fallback_chain(code):
            file = self.root / "languages" / "i18n" / f"{link}.json"
            if (link == code or link.startswith(f"{code}-")) and file.exists():
                text = json.loads(file.read_bytes())
                # The message "may" is the abbreviation.
                keys = [
                    (name.replace("may", "may_long"), f"{name}-gen")
                    for name in map(str.lower, calendar.month_name[1:])
                ]
                if all(plain in text for plain, _ in keys):
                    return [
                        remove_duplicates(text[key] for key in pair if key in text) for pair in keys
                    ]
        return []

    def get_digits(self, code: str) -> str:
        table = next(iter(self.get_settings(code, "digitTransformTable")), {})
        digits = "".join(table.get(digit, digit) for digit in "0123456789")
        return "" if digits.isascii() else digits

    def get_link_affixes(self, code: str) -> tuple[str, str]:
        """The PHP character set of a link prefix, empty if unused, and the regex of a trail."""
        has_prefix, characters, trail = (
            self.get_settings(code, name)[0]
            for name in ("linkPrefixExtension", "linkPrefixCharset", "linkTrail")
        )
        return characters if has_prefix else "", trail

    def get_codes(self) -> list[str]:
        translated = {file.stem for file in self.root.glob("languages/i18n/*.json")}
        return sorted((translated | set(self.export["messages"])) - {"qqq", "qqx"})

    def get_code_mapping(self) -> dict[str, str]:
        deprecated = self.export["deprecated"]
        tags = {tag.lower(): code for code, tag in self.export["bcp47"].items()}
        renamed = {old: new for old, new in tags.items() if new not in deprecated} | deprecated
        return dict(sorted((renamed | {"no": "nb", "simple": "en", "en-simple": "en"}).items()))


def remove_duplicates(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def get_site_namespaces(site: Json) -> dict[str, int]:
    entries = [*site["namespacealiases"], *site["namespaces"].values()]
    fields = ("alias", "name", "canonical")
    return {entry[field]: entry["id"] for entry in entries for field in fields if entry.get(field)}


def translate_link_affixes(prefix_characters: str, php_trail: str) -> Json:
    """Python patterns for the letters before and after a link that belong to its label."""
    match = LINK_TRAIL.fullmatch(php_trail)
    if not match:
        raise ValueError(f"linkTrail: expected /^(...)(.*)$/, got {php_trail!r}.")
    patterns = {
        "link_prefix": f"[{prefix_characters}]+" if prefix_characters else "",
        "link_trail": f"(?:{match['trail']})",
    }
    return {
        name: PHP_CODE_POINT.sub(lambda escape: rf"\U{escape['digits']:0>8}", pattern)
        for name, pattern in patterns.items()
    }


def build_language_records(mediawiki: MediaWiki, sites: list[Json]) -> dict[str, Json]:
    """Each language's facts, less those that English gives to all."""
    live = {
        site["general"]["lang"]: {word["name"]: word["aliases"] for word in site["magicwords"]}
        for site in sites
    }
    live_affixes = {
        general["lang"]: (general["linkprefixcharset"], general["linktrail"])
        for general in (site["general"] for site in sites)
    }
    switches = {word for site in sites for word in site["doubleunderscores"]}

    def get_words(code: str) -> dict[str, list[str]]:
        # A running wiki is newer than the release, and knows the words of its extensions.
        known = sorted((mediawiki.get_magic_words(code) | live.get(code, {})).items())
        return {
            w: remove_duplicates(a)
            for w, a in known
            if w.startswith("img_") or w in WORDS | switches
        }

    canonical, english = mediawiki.get_namespaces("en") | PROJECT | TIMED_TEXT, get_words("en")
    records = {}
    for code in mediawiki.get_codes():
        names = {n: key for n, key in mediawiki.get_namespaces(code).items() if n not in canonical}
        local = {
            w: [a for a in own if a not in english.get(w, ())] for w, own in get_words(code).items()
        }
        records[code] = {
            "namespaces": canonical if code == "en" else names,
            "magic_words": english if code == "en" else drop_empty_values(local),
            "months": mediawiki.get_months(code),
            "digits": mediawiki.get_digits(code),
        }
        affixes = live_affixes.get(code) or mediawiki.get_link_affixes(code)
        if code == "en" or affixes != mediawiki.get_link_affixes("en"):
            records[code] |= translate_link_affixes(*affixes)
    return {code: drop_empty_values(facts) for code, facts in records.items()}


def build_wiki_records(sites: list[Json], namespace_map: Path) -> dict[str, Json]:
    """Languages that a database name does not give away, and the given sites' own names."""
    records: dict[str, Json] = {}
    with gzip.open(namespace_map) as lines:
        for row in map(json.loads, lines):
            edition = LANGUAGE_EDITION.fullmatch(row["dbname"])
            if row["language"] != (edition["subdomain"].replace("_", "-") if edition else "en"):
                records[row["dbname"]] = {"language": row["language"]}
    for site in sites:
        records.setdefault(site["general"]["wikiid"], {}).update(
            own_prefixes=[i["prefix"] for i in site["interwikimap"] if i.get("localinterwiki")],
            namespaces=get_site_namespaces(site),
        )
    return records


def build_common_records(mediawiki: MediaWiki, sites: list[Json]) -> Json:
    interwikis = [entry for site in sites for entry in site["interwikimap"]]
    languages = {entry["prefix"] for entry in interwikis if "language" in entry}
    everywhere = set.intersection(*(set(get_site_namespaces(site).items()) for site in sites))
    aliases = everywhere - (mediawiki.get_namespaces("en") | PROJECT).items()
    return {
        "language_codes": mediawiki.get_code_mapping(),
        "language_prefixes": sorted(languages),
        "site_prefixes": sorted({entry["prefix"] for entry in interwikis} - languages),
        "wikipedia_namespaces": {
            n: key for n, key in sorted(aliases) if key <= LAST_CORE_NAMESPACE
        },
    }


def drop_empty_values(mapping: Json) -> Json:
    return {key: value for key, value in mapping.items() if value}


def write_records(path: Path, credits: list[str], records: Json) -> None:
    lines = [f"# {line}" for line in ["Written by scripts/generate_wiki_facts.py from:", *credits]]
    for key, value in sorted(records.items()):
        lines.append(f"{key}\t{json.dumps(value, ensure_ascii=False, separators=(',', ':'))}")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("siteinfo", nargs="+", type=Path, metavar="SITEINFO")
    parser.add_argument("--mediawiki", type=Path, default=Path("/usr/share/mediawiki"))
    parser.add_argument(
        "--namespace-map",
        type=Path,
        required=True,
        help="Wikimedia's mediawiki_project_namespace_map table, as gzipped JSON lines",
    )
    parser.add_argument("--output", type=Path, default=DIRECTORY)
    options = parser.parse_args()

    mediawiki = MediaWiki(options.mediawiki)
    sites = [json.loads(path.read_bytes())["query"] for path in sorted(options.siteinfo)]
    release = (
        f"MediaWiki {mediawiki.export['version']} and Scribunto (GPL-2.0-or-later), "
        "translated by their contributors and at translatewiki.net"
    )
    day = max(site["general"]["time"] for site in sites)[:10]
    answers = f"the site information of {len(sites)} Wikipedias on {day} (Wikimedia Foundation)"
    table = "the mediawiki_project_namespace_map table (Wikimedia Foundation)"
    directory = options.output
    write_records(
        directory / "languages.tsv", [release, answers], build_language_records(mediawiki, sites)
    )
    write_records(
        directory / "wikis.tsv", [answers, table], build_wiki_records(sites, options.namespace_map)
    )
    write_records(
        directory / "common.tsv", [release, answers], build_common_records(mediawiki, sites)
    )


if __name__ == "__main__":
    main()
