"""The pictures that scripts and their data name."""
