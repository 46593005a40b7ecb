// The pieces that the views are built from.

const PAGES_A_ROW = 3;

// Strings become text nodes, so nothing that a site wrote is ever parsed as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

function readable(url) {
  if (!url.includes("%")) return url;
  try {
    return decodeURI(url).replace(/\p{C}/gu, "\ufffd");
  } catch {
    return url;
  }
}

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const fileName = (url) => readable(url).replace(/\?[^/.]*$/, "").split("/").filter(Boolean).pop() ?? url;
const badge = (tone, text) => element("span", `badge ${tone}`, text);
const kindBadge = (kind) => badge(kinds[kind].severity, kinds[kind].label);
const muted = (...text) => element("p", "muted", ...text);

function weight(bytes) {
  if (bytes >= 1e6) return `${(bytes / 1e6).toFixed(1)}\u00a0MB`;
  return bytes >= 1e3 ? `${Math.round(bytes / 1e3)}\u00a0kB` : `${bytes}\u00a0B`;
}

function address(view, values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return `#${view}${query.size ? "?" : ""}${String(query).replaceAll("%2F", "/")}`;
}

const inward = (href, className, ...children) => Object.assign(element("a", className, ...children), { href });
const imageAddress = (image) => address("image", { url: image.url });
const pageLink = (page) => inward(address("page", { url: page.url }), "", page.url === "/" ? "/ (home page)" : readable(page.url));

function outward(url, text = readable(url)) {
  if (!/^https?:\/\//.test(whole(url))) return text;
  return Object.assign(element("a", "", text), { href: whole(url), target: "_blank", rel: "noreferrer" });
}

// A browser may refuse storage to a file.
function remembered(name, value) {
  const key = `${location.pathname} ${name}`;
  try {
    if (value) sessionStorage.setItem(key, value);
    return sessionStorage.getItem(key);
  } catch {
    return null;
  }
}

function button(text, onClick) {
  return Object.assign(element("button", "", text), { type: "button", onclick: onClick });
}

const thumbnailSource = (at) => `data:image/webp;base64,${thumbnails[at]}`;

function thumbnail(image, className = "thumb") {
  if (image.thumbnail === null) {
    const isLost = image.coverage === "blocked" && !image.width;
    return element("span", `${className} blank ${isLost ? "error" : ""}`, image.format === "SVG" && "SVG");
  }
  return Object.assign(element("img", className), { src: thumbnailSource(image.thumbnail), alt: "" });
}

function fileFacts(image) {
  const pixels = image.width && `${image.width}\u00a0×\u00a0${image.height}`;
  return [image.format, pixels, image.bytes && weight(image.bytes)].filter(Boolean).join(" · ") || "No file was read";
}

function altText(use) {
  if (!use.elements) return "";
  if (use.alt === null) return "No alt text";
  return use.alt ? `Alt text: “${use.alt}”` : "Empty alt text, as for decoration";
}

const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]);

function tile(image) {
  const marks = element("span", "marks", image.kinds.length ? kindBadge(image.kinds[0]) : badge("clean", "No findings"));
  if (image.kinds.length > 1) marks.append(`+${image.kinds.length - 1}`);
  const parts = [element("b", "", breakable(fileName(image.url))), element("span", "muted", fileFacts(image)), marks];
  return element("li", "", inward(imageAddress(image), "tile", thumbnail(image, "preview"), parts));
}

function table(headings, rows, className = "") {
  const head = element("tr", "", headings.map((text) => Object.assign(element("th", "", text), { scope: "col" })));
  const body = rows.map((cells) => {
    const made = cells.map((content) => element("td", "", content));
    made.forEach((cell, at) => at && cell.firstChild && (cell.dataset.label = headings[at]));
    return element("tr", "", made);
  });
  const made = element("table", `list ${className}`, element("thead", "", head), element("tbody", "", body));
  return element("div", "card flush", made);
}

const traffic = (page) => page.impressions !== null && `${count(page.impressions, "impression")}, ${count(page.clicks, "click")}`;

function pageTable(some) {
  const row = (page) => {
    const counts = ["error", "warning", "notice"].filter((each) => page[each]);
    const closed = page.reason && badge("", names.reasons[page.reason]);
    return [
      [pageLink(page), muted(closed, page.title), traffic(page) && muted(traffic(page), " in image search")],
      counts.length ? counts.map((each) => badge(each, count(page[each], each))) : badge("clean", "None"),
      number(page.count),
      page.count ? weight(page.bytes) : "",
    ];
  };
  return table(["Page", "Findings", "Pictures", "Weight"], some.map(row), "pages");
}

// One of a finding's pages, with what was seen there if that is not what the finding says.
function pageLine(finding, tag) {
  return (page, at) => {
    const detail = finding.details[at] && element("span", "muted", ` ${readable(finding.details[at])}`);
    return element(tag, "", typeof page === "number" ? pageLink(pages[page]) : outward(page), detail);
  };
}

function pageList(finding) {
  const list = element("div", "", finding.pages.slice(0, PAGES_A_ROW).map(pageLine(finding, "p")));
  if (finding.pages.length > PAGES_A_ROW) {
    const all = address("finding", { kind: finding.kind, url: finding.url });
    list.append(inward(all, "all", `All ${count(finding.pages.length, "page")}`));
  }
  return finding.pages.length ? list : muted(names.siteWide.includes(finding.kind) ? "The whole site" : "No page that was audited links to it");
}

function subject(finding, withKind) {
  const { image, url } = finding;
  const page = !image && finding.pages.map((at) => pages[at]).find((each) => each?.url === url);
  const name = image ? inward(imageAddress(image), "", readable(url)) : page ? pageLink(page) : outward(url);
  const said = muted(finding.isNew && badge("new", "New"), withKind && kindBadge(finding.kind), readable(finding.detail));
  return element("div", "subject", image && thumbnail(image), element("div", "", name, said));
}

function findingTable(some, withKind = false) {
  const rows = some.map((finding) => [subject(finding, withKind), pageList(finding)]);
  return table(["Address", "Found on"], rows, "findings");
}

// What is wrong, with the file at fault where that is another size than the picture's own.
function statement(finding) {
  const other = finding.url !== finding.image?.url && outward(finding.url);
  const detail = finding.detail && element("span", "muted", readable(finding.detail));
  return element("p", "statement", kindBadge(finding.kind), finding.isNew && badge("new", "New"), other, " ", detail);
}

function facts(rows) {
  const kept = rows.filter(([, value]) => value);
  return element("dl", "properties", kept.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]));
}
