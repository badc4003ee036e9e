"""Section topics: the extractor, its filters and rules, and TF-IDF."""
