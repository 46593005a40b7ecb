"""Hands the findings out: as tasks, figures, tables and a page."""
