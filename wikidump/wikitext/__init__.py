"""The wikitext parser. It follows MediaWiki's phases, in linear time. Start with `page`.

1. `preprocess` handles comments and extension tags. All offsets refer to the text that it returns.
2. `braces` finds templates and parameters, and `headings` divides the page into sections.
3. `links` and `tables` find a section's links and tables, as spans.
4. After template expansion, `blocks` marks list items, and `inline` replaces `quotes`, `links` and
   `urls` with their text. `nodes` defines the markers that these phases leave for the renderer.
"""
