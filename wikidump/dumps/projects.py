"""Maps the site codes of page view files to database names."""

import re

FAMILY_BY_SUFFIX = {
    "": "wikipedia",
    "b": "wikibooks",
    "d": "wiktionary",
    "f": "wikimediafoundation",
    "m": "wikimedia",
    "n": "wikinews",
    "q": "wikiquote",
    "s": "wikisource",
    "v": "wikiversity",
    "voy": "wikivoyage",
    "w": "mediawiki",
    "wd": "wikidata",
}
MOBILE_LABELS = ("m", "zero")
REDUNDANT_LABEL = re.compile(r"^(?:www\.)?(?:m\.)? | \.(?:m|zero)(?=\.) | \.org$", re.VERBOSE)
# The subdomains of wikimedia.org whose database is NAMEwiki. Any other is a chapter or user group.
WIKIMEDIA_PROJECT = re.compile(
    r"""advisors | advisory | auditcom | board | boardgovcom | chair | checkuser | collab | commons
    | donate | electcom | exec | fdc | fixcopyright | foundation | grants | iegcom | incubator
    | internal | legalteam | login | meta | movementroles | office | outreach | projectcom | quality
    | searchcom | spcom | species | steward | strategy | techconduct | transitionteam | usability
    | vote | wikimania (?: team | 20[0-9]{2} )? | zero""",
    re.VERBOSE,
)
# The other subdomains of wikimedia.org, except those that a Wikipedia also has.
OTHER_WIKIMEDIA_SITE = re.compile(
    r"""affcom | api | bd | cn | dk | ec | ge | gr | id-internal | il | labtestwikitech | mx
    | noboard-chapters | nyc | nz | ombuds | pa-us | punjabi | romd | rs | test-commons | ua
    | vrt-wiki | wb | wikitech""",
    re.VERBOSE,
)
IRREGULAR_NAMES = {
    "affcom.wikimedia": "chapcomwiki",
    "api.wikimedia": "apiportalwiki",
    "be-tarask.wikipedia": "be_x_oldwiki",
    "ee.wikimedia": "etwikimedia",
    "labtestwikitech.wikimedia": "labtestwiki",
    "mediawiki": "mediawikiwiki",
    "ombuds.wikimedia": "ombudsmenwiki",
    "test-commons.wikimedia": "testcommonswiki",
    "test.wikidata": "testwikidatawiki",
    "vrt-wiki.wikimedia": "otrs_wikiwiki",
    "wikidata": "wikidatawiki",
    "wikifunctions": "wikifunctionswiki",
    "wikimediafoundation": "foundationwiki",
    "wikisource": "sourceswiki",
    "wikitech.wikimedia": "labswiki",
}


def resolve_project_domain(domain: str) -> str:
    """Returns `frwiki` for fr.wikipedia or fr.m.wikipedia.org, and any other string unchanged."""
    name = REDUNDANT_LABEL.sub("", domain)
    if name in IRREGULAR_NAMES:
        return IRREGULAR_NAMES[name]
    subdomain, _, family = name.partition(".")
    if family not in FAMILY_BY_SUFFIX.values():
        return domain
    if family == "wikipedia" or (family == "wikimedia" and WIKIMEDIA_PROJECT.fullmatch(subdomain)):
        family = "wiki"
    return subdomain.replace("-", "_") + family


def parse_domain_code(code: str) -> tuple[str, str]:
    """Returns the wiki and access method of a code such as `en`, `en.m.d` or `commons.m`."""
    subdomain, *labels = code.split(".")
    # `.m` alone is a mobile Wikipedia, or the desktop site of a wiki under wikimedia.org.
    site = WIKIMEDIA_PROJECT.fullmatch(subdomain) or OTHER_WIKIMEDIA_SITE.fullmatch(subdomain)
    is_mobile = bool(labels) and labels[0] in MOBILE_LABELS and not (site and labels == ["m"])
    family = FAMILY_BY_SUFFIX.get(".".join(labels[is_mobile:]))
    wiki = resolve_project_domain(f"{subdomain}.{family}") if subdomain and family else code
    return wiki, "mobile" if is_mobile or subdomain == "m" else "desktop"
