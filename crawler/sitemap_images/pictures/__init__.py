"""Which URLs are one picture, and which of them is its best size."""
