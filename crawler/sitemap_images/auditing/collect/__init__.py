"""Gathers the facts: the pages to visit, their pictures, and what each file answers."""
