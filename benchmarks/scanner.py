"""The parser's time on unclosed markup of every kind. Linear is 10 times 200 kB at 2 MB."""

import time

import wikidump
from wikidump.site.site import Site
from wikidump.wikitext.images import find_images
from wikidump.wikitext.page import Parser

UNITS = [
    *[
        "{{a|",
        "{{{",
        "}}",
        "[[a|<b><i>",
        "[[",
        "[[a",
        "[[a|b]",
        "[http://a ",
        "{|\n",
        "''",
        "&a",
        "=",
    ],
    *["<ref>", "<ref ", "<ref>a<b>", "<!--", "<!---->", "<nowiki>", "<gallery>\n", "<math>", "<"],
    *[
        "<poem><ref>",
        "</ref>",
        "\n=",
        "\n==a==",
        "\n=={{",
        "\n==<ref>==",
        "[[File:a|link=",
        "{{a.jpg|",
    ],
    *[
        "<sup>",
        "<rt>",
        "<table>",
        "\n|",
        "\n!a",
        "{{x}})",
        ", {{x}}",
        "[[File:a|[[b]]",
        "<tabber>|-| ",
    ],
    *["[[en:", "en:", " ", "\n", "l'''", '<gallery caption="[[', "\u0301\u0316"],
]
PARSER = Parser(Site.from_wiki_name("enwiki"))
# Each unit is also repeated inside a link's target, a heading and a file link.
FRAMES = ["@", "[[@]]", "==@==", "[[File:a.jpg|link=a|@]]"]


def read_links(text):
    for section in PARSER.parse(text).sections:
        section.get_article_titles()
        find_images(section)


def measure_seconds(read, text):
    started = time.process_time()
    read(text)
    return time.process_time() - started


def main():
    for name, read in {"sections and links": read_links, "plain text": wikidump.plain_text}.items():
        rows = []
        for frame in FRAMES if read is read_links else FRAMES[:1]:
            for unit in UNITS:
                texts = (
                    frame.replace("@", unit * (size // len(unit))) for size in (200_000, 2_000_000)
                )
                small, large = (measure_seconds(read, text) for text in texts)
                rows.append((large, large / max(small, 0.005), frame.replace("@", unit)))
        print(f"{name}: {len(rows)} kinds; the highest ratio is {max(r[1] for r in rows):.1f}")
        for large, ratio, kind in sorted(rows, reverse=True)[:6]:
            print(f"  {large:5.2f} s at 2 MB, {ratio:4.1f} times 200 kB: {kind!r}", flush=True)


if __name__ == "__main__":
    main()
