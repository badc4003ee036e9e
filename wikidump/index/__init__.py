"""The title index: from a title to its page id, redirect target and QID."""
