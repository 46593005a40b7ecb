"""The state: what one job remembers between runs, in one SQLite file."""
