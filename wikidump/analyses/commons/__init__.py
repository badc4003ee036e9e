"""Signals from Wikidata and the wikis that relate files on Wikimedia Commons to items."""
