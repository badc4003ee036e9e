"""How far Wikimedia's reading of a page is from the default one, on some XML dumps.

    python benchmarks/rules.py DUMP.xml.bz2...

Every section is read, with no filter. docs/reproducing.md explains the rows.
"""

import sys
from collections import Counter

from text_quality import iter_articles, open_dump

from topics.published import sections as published
from wikidump.site.site import MAIN
from wikidump.wikitext.images import find_images
from wikidump.wikitext.page import Parser

# Each row's label, what it counts, and what that is a share of.
ROWS = [
    ("links lost to their spelling", "misspelt", "links"),
    ("links not seen", "unseen", "links"),
    ("articles that lose text before the first `==`", "cut_lead", "articles"),
    ("articles with another number of sections", "other_sections", "articles"),
    ("sections with another title", "other_title", "compared"),
    ("links that repeat a target in their section", "repeats", "links"),
    ("published rows that are no article", "no_article", "published"),
    ("images not found", "unseen_images", "images"),
    ("images found that are none", "extra_images", "images"),
]


def compare_page(wikitext, parser):
    sections = parser.parse(wikitext).sections
    published_sections = list(published.parse_sections(wikitext))
    counts = Counter(articles=1, other_sections=len(sections) != len(published_sections))
    counts["cut_lead"] = published_sections[0][1] is not None or "\n===" in sections[0].text
    if len(sections) == len(published_sections):
        pairs = zip(sections[1:], published_sections[1:], strict=True)
        counts["other_title"] = sum(section.anchor != title for section, (title, _, _) in pairs)
        counts["compared"] = len(sections) - 1
    links, seen, images, seen_images = Counter(), Counter(), set(), set()
    for section in sections:
        titles = section.get_article_titles()
        links.update(titles)
        images.update(find_images(section))
        counts["repeats"] += len(titles) - len(set(titles))
    for _, source, targets in published_sections:
        seen_images.update(
            file[:1].upper() + file[1:] for file in published.find_images(source or "")
        )
        for target in filter(None, targets):
            counts["published"] += 1
            title = parser.titles.parse_link_target(target)
            if title and title.name and title.namespace == MAIN and not title.interwiki:
                seen[title.name] += 1
                counts["misspelt"] += target[:1].upper() + target[1:] != title.name
            else:
                counts["no_article"] += 1
    counts.update(links=links.total(), unseen=(links - seen).total())
    counts.update(images=len(images), unseen_images=len(images - seen_images))
    counts.update(extra_images=len(seen_images - images))
    return counts


def compare_dump(file):
    span, site = open_dump(file)
    parser = Parser(site)
    return site.wiki, sum(
        (compare_page(text, parser) for _, text in iter_articles(span)), Counter()
    )


if __name__ == "__main__":
    wikis, totals = zip(*map(compare_dump, sys.argv[1:] or sys.exit(__doc__)), strict=True)
    print("| |", " | ".join(wikis), "|\n|---|" + "---:|" * len(wikis))
    print("| articles |", " | ".join(f"{counts['articles']:,}" for counts in totals), "|")
    for label, part, whole in ROWS:
        print(f"| {label} |", " | ".join(f"{c[part] / max(c[whole], 1):.1%}" for c in totals), "|")
