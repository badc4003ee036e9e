"""A wiki's settings: namespaces, title rules and word lists."""
