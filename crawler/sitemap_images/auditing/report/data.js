// The audit's data, as page.py wrote it.

const $ = (id) => document.getElementById(id);
const names = JSON.parse($("names").textContent);
const thumbnails = JSON.parse($("thumbnails").textContent);
const kinds = Object.fromEntries(names.kinds.map(([name, label, severity, fix]) => [name, { label, severity, fix }]));
const siteOrigin = document.body.dataset.origin;
const totals = { images: Number(document.body.dataset.images), pages: Number(document.body.dataset.pages) };

// Each is worst first. On a very large site they hold only the worst.
const images = [];
const pages = [];
const findings = [];

const whole = (url) => (url.startsWith("/") ? siteOrigin + url : url);
const local = (url) => (url.startsWith(`${siteOrigin}/`) ? url.slice(siteOrigin.length) : url);

function toImage([url, alt, format, bytes, width, height, pageCount, source, coverage, kinds, saving, basis, licensable, rights, thumbnail]) {
  const pixels = width * height;
  return { url, alt, format, bytes, width, height, pixels, pageCount, source, coverage, kinds, saving, basis, licensable, rights, thumbnail, hasNew: false };
}

function toPage([url, title, reason, count, bytes, saving, error, warning, notice, kinds, uses, impressions, clicks]) {
  return { url, title, reason, count, bytes, saving, error, warning, notice, kinds, uses, impressions, clicks };
}

// A page that the report lacks is given by its address, in place of its number.
function toFinding(kind, [url, detail, isNew, number, pages, task, details]) {
  const image = images[number];
  if (image && isNew) image.hasNew = true;
  return { kind, url: url || image.url, detail, isNew, image, pages, task, details };
}

const asOnPage = (finding, page) => ({ ...finding, detail: finding.details[finding.pages.indexOf(page)] ?? finding.detail });

function usesOf(page) {
  return page.uses.map(([number, kinds, elements, alt]) => {
    const image = images[number];
    return { page, image, rank: number, kinds, elements, alt: alt ? alt[0] : image.alt };
  });
}

function unpack({ textContent: text }) {
  const bytes = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

async function load() {
  const chunks = [...document.querySelectorAll('script[type="application/gzip"]')];
  const unpacking = chunks.map(unpack);
  for (const [at, chunk] of chunks.entries()) {
    const { table } = chunk.dataset;
    const rows = await unpacking[at];
    if (table === "images") images.push(...rows.map(toImage));
    else if (table === "pages") pages.push(...rows.map(toPage));
    else findings.push(...rows.map((row) => toFinding(table, row)));
    chunk.remove();
  }
}

// URLs are stored encoded, and decoding them all would cost more than seeking a word in both spellings.
function mentioning(typed) {
  const word = local(typed).toWellFormed();
  const spellings = [word, word.toLowerCase(), word.toUpperCase(), word[0].toUpperCase() + word.slice(1)];
  const sought = new Set([word, ...spellings.map((each) => encodeURI(each.toWellFormed()))]);
  const pattern = new RegExp([...sought].map((each) => each.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|"), "i");
  return (text) => Boolean(text) && pattern.test(text);
}

const wordsOf = (query) => query.split(/\s+/).filter(Boolean).map(mentioning);

function searchPages(query) {
  const words = wordsOf(query);
  return pages.filter((page) => words.every((isIn) => isIn(page.url) || isIn(page.title)));
}

// A picture is also found by any of its pages, by its alt text on any of them, and by its faulty sizes.
function searchImages(query) {
  let found = images;
  for (const isIn of wordsOf(query)) {
    const related = new Set();
    for (const page of pages) {
      const isPage = isIn(page.url);
      for (const use of page.uses) if (isPage || (use[3] && isIn(use[3][0]))) related.add(images[use[0]]);
    }
    for (const { url, image } of findings) if (image && url !== image.url && isIn(url)) related.add(image);
    const hasRight = (image) => image.rights && Object.values(image.rights).some(isIn);
    found = found.filter((image) => related.has(image) || isIn(image.url) || isIn(image.alt) || hasRight(image));
  }
  return found;
}
