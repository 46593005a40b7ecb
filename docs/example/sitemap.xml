<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>https://example.com/</loc><lastmod>2026-11-02</lastmod></url>
  <url><loc>https://example.com/gallery/</loc><lastmod>2026-12-14</lastmod></url>
</urlset>
