"""The functions that `import wikidump` gives."""
