"""Plain text, templates and the link graph."""
