"""What a lookup returns, and `show --json` prints. Titles are as the tables store them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    title: str
    qid: str | None
    score: float | None  # None for a red link, or a page with no QID
    links: int


@dataclass(frozen=True)
class Section:
    index: int
    title: str | None  # None for the lead, under either set of rules
    topics: list[Topic]  # best first
    more_topics: int  # the number omitted by `top`
    images: list[str]


@dataclass(frozen=True)
class Article:
    wiki: str
    snapshot: str
    page_id: int
    title: str
    qid: str | None
    url: str | None
    redirected_from: str | None
    sections: list[Section]
    notes: list[str]


@dataclass(frozen=True)
class Mention:
    """A section that links to a topic."""

    page_id: int
    page_title: str
    section_index: int
    section_title: str | None
    url: str | None
    score: float | None
    links: int


@dataclass(frozen=True)
class TopicSections:
    wiki: str
    snapshot: str
    title: str
    qid: str | None
    url: str | None
    redirected_from: str | None
    links: int  # from all sections, listed or not
    sections: list[Mention]  # best first
    notes: list[str]


@dataclass(frozen=True)
class Table:
    name: str
    wiki: str
    snapshot: str
    rows: int
    bytes: int
    rules: str | None
    partial: bool
    notes: list[str]
