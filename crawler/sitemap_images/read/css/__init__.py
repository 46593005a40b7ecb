"""The pictures of styles."""
