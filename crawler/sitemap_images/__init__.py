"""Crawls a site, finds every picture and writes Google image sitemaps."""
