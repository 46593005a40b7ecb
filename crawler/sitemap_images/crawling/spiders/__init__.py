"""A spider for each command."""
