"""The length of each article, and its distribution in each wiki, snapshot and population."""
