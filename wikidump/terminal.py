"""Wiki text on a terminal stays text."""

import re

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Control characters, which could move the cursor or reorder a line, as their escapes."""
    return CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
