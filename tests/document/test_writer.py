"""The offsets that the writer records are those of the labels in the finished text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def get_linked_texts(document):
    writers = [document.render_section(s, marks_links=True) for s in document.page.sections]
    return [
        (link.target, writer.finish()[link.start : link.end])
        for writer in writers
        for link in writer.links
    ]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("A [[cat]] saw a cat and [[cat]]s.", [(2, 5), (20, 24)]),
        ("Ann ({{x}};  [[Rome|''R''&ouml;m]]<ref>[[b]]</ref>, {{y}}) 😀 [[c]]", [(5, 8), (12, 13)]),
        (
            "{{x}}\n\n* [[a]]\n===Empty===\n===[[b]]===\n{{nowrap|[[c| d ]]}}",
            [(0, 1), (3, 4), (6, 7)],
        ),
        ("''[[a]]''s", [(0, 1)]),
        ("[[a|b, (]]{{x}}). [[c|{{x}}]]", [(0, 4)]),
        ('<span style="display:none">[[a]]</span>[[b]]', [(0, 1)]),
    ],
)
def test_link_offsets(parse, wikitext, expected):
    document = parse(wikitext)
    writer = document.render_section(document.page.sections[0], marks_links=True)
    assert [(link.start, link.end) for link in writer.links] == expected


WORDS = st.text("abcé東😀", min_size=1, max_size=3)
LABELS = st.builds(
    str.format,
    st.sampled_from(
        ["{}", " {} ", "''{}''", "{},", "({}", "{}&amp;x", "x<sup>2</sup>{}", "{{{{x}}}} {}"]
    ),
    WORDS,
)
LINKS = st.builds("[[{}]]".format, WORDS) | st.builds("[[{}|{}]]".format, WORDS, LABELS)
FILLERS = st.sampled_from(
    [
        *(" ", "  ", ", ", ". ", " (", ") ", "; ", "&nbsp;", "&eacute;", "<br>", "\n", "\n\n"),
        *(
            "\n* ",
            "\n== H ==\nx",
            "{{x}}",
            "<ref>r</ref>",
            "[[File:a.png|b]]",
            "<math>x^{2}</math>",
        ),
    ]
)


@settings(max_examples=500)
@given(st.lists(WORDS | LINKS | FILLERS, max_size=20).map("".join))
def test_each_prose_link_spans_its_label(parse, wikitext):
    document = parse(wikitext)
    assert get_linked_texts(document) == [(row.link.target, row.label) for row in document.links]
