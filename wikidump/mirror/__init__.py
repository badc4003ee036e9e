"""Choose and fetch dump files from dumps.wikimedia.org or one of its mirrors."""
