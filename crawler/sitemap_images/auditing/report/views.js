// Each view is a function of its address, so that Back, a reload and a link all give the same one.

const AT_A_TIME = 60;
const IN_PRINT = { findings: 10, pages: 20, images: 20, alone: 1000 };
const RIGHTS = { creator: "Creator", credit: "Credit", copyright: "Copyright", licence: "Licence", licensor: "Licensor" };

const hasSeverity = (severity) => (each) => each.kinds.some((kind) => kinds[kind].severity === severity);
const FILTERS = new Map([
  ["", () => true],
  ["faulty", (each) => each.kinds.length > 0],
  ["clean", (each) => each.kinds.length === 0],
  ["new", (each) => each.hasNew],
  ["content", (each) => each.coverage !== "decoration"],
  ["licensable", (each) => each.licensable],
  ...["error", "warning", "notice"].map((severity) => [severity, hasSeverity(severity)]),
]);

// A filter is one of those, a task or a kind of finding.
function filterFor(show) {
  if (!show.startsWith("task-")) return FILTERS.get(show) ?? ((each) => each.kinds.includes(show));
  const own = findings.filter((finding) => `task-${finding.task}` === show);
  const reached = new Set(own.flatMap((finding) => [finding.image, ...finding.pages.map((at) => pages[at])]));
  return (each) => reached.has(each);
}

function arranged(all, { show, sort }) {
  const kept = all.filter(filterFor(show));
  if (sort === "url") return kept.sort((a, b) => (a.url < b.url ? -1 : 1));
  return sort ? kept.sort((a, b) => b[sort] - a[sort]) : kept;
}

// The first `limit` of a list, with a way to the rest. `rest` names the file that has what the report lacks.
function partly(all, values, draw, { none = "", rest = "" } = {}) {
  const some = all.slice(0, Number(values.limit) || AT_A_TIME);
  const shown = none || some.length < all.length ? `Showing ${number(some.length)} of ${number(all.length)}.` : "";
  const status = muted(all.length ? shown : none, rest && ` ${rest}`);
  status.role = "status";
  const widen = (limit) => () => showMore(limit, some.length);
  const more = element("p", "more");
  if (some.length < all.length) more.append(button("Show more", widen(some.length + Math.max(AT_A_TIME, some.length))));
  if (some.length < all.length && all.length <= 5000) more.append(button("Show all", widen(all.length)));
  const cut = some.length < all.length && element("p", "muted cut", `The other ${number(all.length - some.length)} are in the report and its CSV files.`);
  return [status, some.length > 0 && element("div", "rows", draw(some)), more, cut].filter(Boolean);
}

function leftOut(have, total, noun, file) {
  return have < total ? `This report holds the ${number(have)} worst of ${count(total, noun)}; ${file} has them all.` : "";
}

const tiles = (some) => element("ul", "tiles", some.map(tile));
const imagesLeftOut = () => leftOut(images.length, totals.images, "picture", "images.csv");
const pagesLeftOut = () => leftOut(pages.length, totals.pages, "page", "pages.csv");

function imagesView(values) {
  const rest = imagesLeftOut() || (values.q && pagesLeftOut() && "Not every page can be searched here; see uses.csv.");
  return partly(arranged(searchImages(values.q), values), values, tiles, { none: "No picture matches.", rest });
}

function pagesView(values) {
  const notes = { none: "No page matches.", rest: pagesLeftOut() };
  return partly(arranged(searchPages(values.q), values), values, pageTable, notes);
}

const ranks = Object.keys(kinds);
const worst = (use) => (use.kinds.length ? ranks.indexOf(use.kinds[0]) : ranks.length);

function heading(title, back, backText) {
  return [inward(back, "back", backText), element("h2", "", title)];
}

function missing(what, file) {
  return [element("h2", "", `This report has no such ${what}`), muted(`If the audit has it, it is in ${file}.`)];
}

function imageView(values) {
  const image = images.find((each) => each.url === local(values.url ?? ""));
  if (!image) return missing("picture", "images.csv");
  const at = images.indexOf(image);
  const own = findings.filter((finding) => finding.image === image);
  const uses = pages.filter((page) => page.uses.some((use) => use[0] === at)).map(usesOf);
  const placed = uses.map((all) => all.find((use) => use.image === image)).sort((a, b) => b.kinds.length - a.kinds.length);
  const properties = facts([
    ["Address", outward(image.url)],
    ["File", fileFacts(image)],
    ["For Google", names.coverage[image.coverage]],
    ["Named in", names.sources[image.source]],
    ["Saving", image.saving && `${weight(image.saving)}, ${image.basis}`],
    ...Object.entries(image.rights).map(([name, value]) => [RIGHTS[name], /^https?:/.test(value) ? outward(value) : value]),
    ["Licensable", image.rights && (image.licensable ? "Yes" : "No: it lacks a licence URL")],
  ]);
  const advice = image.kinds.map((kind) => {
    const said = own.filter((finding) => finding.kind === kind).map(statement);
    return element("li", "", said.length ? said : kindBadge(kind), element("p", "", kinds[kind].fix));
  });
  const row = (use) => [[pageLink(use.page), muted(altText(use))], use.kinds.length ? use.kinds.map(kindBadge) : badge("clean", "None")];
  const rest = placed.length < image.pageCount ? `uses.csv has all ${number(image.pageCount)}.` : "";
  return [
    heading(fileName(image.url), remembered("images") ?? "#images", "All pictures"),
    element("div", "card portrait", thumbnail(image, "preview"), properties),
    advice.length > 0 && [element("h3", "", "What is wrong"), element("ul", "card advice", advice)],
    element("h3", "", `On ${count(image.pageCount, "page")}`),
    partly(placed, values, (some) => table(["Page", "Findings there"], some.map(row), "findings uses"), { rest }),
  ];
}

function pageView(values) {
  const at = pages.findIndex((each) => each.url === local(values.url ?? ""));
  if (at < 0) return missing("page", "pages.csv");
  const page = pages[at];
  const uses = usesOf(page).sort((a, b) => worst(a) - worst(b) || a.rank - b.rank);
  const onPage = findings.filter((finding) => finding.pages.includes(at)).map((finding) => asOnPage(finding, at));
  const here = Map.groupBy(onPage, (finding) => finding.image);
  const shown = new Set(uses.map((use) => use.image));
  const general = [...here].flatMap(([image, own]) => (shown.has(image) ? [] : own));
  const row = ({ image, ...use }) => {
    const words = element("div", "", inward(imageAddress(image), "", readable(image.url)), muted(fileFacts(image)), muted(altText(use)));
    const said = here.get(image)?.map(statement) ?? use.kinds.map(kindBadge);
    return [element("div", "subject", thumbnail(image), words), said.length ? said : badge("clean", "None")];
  };
  const properties = facts([
    ["Address", outward(page.url)],
    ["For Google", page.reason ? `Not indexed with its pictures: ${names.reasons[page.reason]}` : "Open"],
    ["In search", traffic(page)],
    ["Weight", page.count && `${weight(page.bytes)} of pictures`],
    ["Saving", page.saving && `About ${weight(page.saving)}`],
  ]);
  const advice = general.map((finding) => {
    const said = finding.url === page.url ? { ...finding, image: page } : finding;
    return element("li", "", statement(said), element("p", "", kinds[finding.kind].fix));
  });
  const rest = uses.length < page.count ? `uses.csv has all ${number(page.count)}.` : "";
  return [
    heading(page.title || readable(page.url), remembered("pages") ?? "#pages", "All pages"),
    element("div", "card", properties),
    advice.length > 0 && [element("h3", "", "What is wrong with the page"), element("ul", "card advice", advice)],
    element("h3", "", count(page.count, "picture")),
    partly(uses, values, (some) => table(["Picture", "Findings here"], some.map(row), "findings uses"), { rest }),
  ];
}

function findingView(values) {
  if (!Object.hasOwn(names.counts, values.kind)) return missing("finding", "findings.csv");
  const { label, fix } = kinds[values.kind];
  const all = findings.filter((finding) => finding.kind === values.kind);
  const how = element("p", "lead", element("b", "", "How to fix. "), fix);
  if (!values.url) {
    const rest = leftOut(all.length, names.counts[values.kind], "finding", "findings.csv");
    const [title, listed] = values.only === "new" ? [`${label}: new`, all.filter((each) => each.isNew)] : [label, all];
    return [heading(title, "#findings", "All findings"), how, partly(listed, values, findingTable, { rest })];
  }
  const finding = all.find((each) => each.url === local(values.url));
  if (!finding) return missing("finding", "findings.csv");
  const line = pageLine(finding, "li");
  return [
    heading(label, address("finding", { kind: values.kind }), "All of this kind"),
    how,
    element("div", "card", subject(finding)),
    element("h3", "", `On ${count(finding.pages.length, "page")}`),
    partly(finding.pages, { limit: values.limit ?? 1000 }, (some) => element("ul", "card lines", some.map(line))),
  ];
}

function taskView(values) {
  const card = $(`task-${values.number}`)?.cloneNode(true);
  if (!card) return missing("task", "audit.json");
  const counts = Object.values(names.tasks[values.number - 1]);
  const all = findings.filter((finding) => finding.task === Number(values.number));
  const rest = leftOut(all.length, counts.reduce((a, b) => a + b), "finding", "findings.csv");
  card.removeAttribute("id");
  return [
    heading(`Task ${values.number} of ${names.tasks.length}`, "#tasks", "All tasks"),
    element("ol", "tasks", card),
    partly(all, values, (some) => findingTable(some, counts.length > 1), { rest }),
  ];
}

// On paper every view follows the summary, each with its worst rows.
function forPaper() {
  const firstOf = (all, most, total, file) => [all.slice(0, most), total > most && muted(`The first ${most} of ${number(total)}. All are in ${file}.`)];
  for (const item of document.querySelectorAll("[data-kind]")) {
    const { kind } = item.dataset;
    const [some, note] = firstOf(findings.filter((each) => each.kind === kind), IN_PRINT.findings, names.counts[kind], "findings.csv");
    item.append(element("div", "paper", findingTable(some), note));
  }
  const [worstPages, pagesNote] = firstOf(pages, IN_PRINT.pages, totals.pages, "pages.csv");
  $("pages").append(element("div", "paper", pagesNote, pageTable(worstPages)));
  const [worstImages, imagesNote] = firstOf(images, IN_PRINT.images, totals.images, "images.csv");
  $("images").append(element("div", "paper", imagesNote, tiles(worstImages)));
  // A PDF has no views, so its links lead to the site.
  for (const link of document.querySelectorAll('.paper :is([href^="#image?"], [href^="#page?"])')) {
    link.href = whole(new URLSearchParams(link.hash.split("?")[1]).get("url"));
  }
}
