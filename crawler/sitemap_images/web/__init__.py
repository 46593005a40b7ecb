"""HTTP with our manners and guards, for the spider and the browser alike."""
