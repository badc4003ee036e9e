"""The single pass over a wiki's articles, and the planning and publishing of its stages."""
