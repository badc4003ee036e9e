"""The output directory: its tables, their manifests, and how they are published."""
