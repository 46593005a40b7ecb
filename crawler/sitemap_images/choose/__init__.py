"""From facts to decisions: one URL a page and a picture, or the reason for none."""
