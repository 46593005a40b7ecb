"""From the bytes of a page, script or stylesheet to its facts."""
