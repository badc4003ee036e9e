"""Page views joined to the revisions that were current when they happened."""
