"""Which pages to visit, in what order, and where to stop."""
