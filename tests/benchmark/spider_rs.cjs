// node spider_rs.cjs URL OUT [docs]: spider-rs, with a handler that finds the pictures by pattern and keeps one size of each.
const fs = require("fs");
const { Website } = require("@spider-rs/spider-rs");

const [start, out, kind] = process.argv.slice(2);
// Written for the sites that are timed, so that it costs the peer as little as can be.
const IN_THE_SHOP = /(\/media\\?\/[\w-]+\.\w+)/g;
const IN_THE_DOCS = /<img[^>]* src="([^"]+)"/g;
const entries = [];

const whole = (reference, base) =>
  kind === "docs" ? new URL(reference, base).href.replaceAll("&", "&amp;") : start + reference.slice(1);

function onPage(error, page) {
  if (page.statusCode !== 200) return;
  const pictures = new Map();
  for (const [, written] of page.content.matchAll(kind === "docs" ? IN_THE_DOCS : IN_THE_SHOP)) {
    const reference = written.replaceAll("\\", "");
    pictures.set(reference.replace(/(-(320|640|1280))?\.\w+$/, ""), reference);
  }
  const images = [...pictures.values()].map(
    (reference) => `<image:image><image:loc>${whole(reference, page.url)}</image:loc></image:image>`,
  );
  if (images.length) entries.push(`<url><loc>${page.url}</loc>${images.join("")}</url>\n`);
}

new Website(start).withRespectRobotsTxt(true).build().crawl(onPage).then(() => setImmediate(() => {
  const namespaces =
    'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"';
  fs.writeFileSync(out, `<urlset ${namespaces}>\n${entries.join("")}</urlset>\n`);
  process.exit(0);
}));
