"""Template rules: the text that a template displays, without its source. See docs/text.md."""
