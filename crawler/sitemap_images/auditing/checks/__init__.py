"""Judges the facts, and compares the findings with the last audit's."""
