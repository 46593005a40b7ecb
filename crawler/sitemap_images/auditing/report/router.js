// Shows the view that the address names.

const LISTS = { images: imagesView, pages: pagesView };
// Each with the tab that it stands under.
const DETAILS = new Map([
  ["image", [imageView, "images"]],
  ["page", [pageView, "pages"]],
  ["finding", [findingView, "findings"]],
  ["task", [taskView, "tasks"]],
]);
const main = document.querySelector("main");
const sections = [...main.children];
const current = () => main.querySelector("section:not(.away)");
const linksInView = () => [...current().querySelectorAll("a")];

function route() {
  const [name, query = ""] = location.hash.slice(1).split(/\?(.*)/s);
  const isKnown = DETAILS.has(name) || (name !== "detail" && sections.some((section) => section.id === name));
  return { view: isKnown ? name : "summary", values: Object.fromEntries(new URLSearchParams(query)) };
}

// A change of a filter replaces the address, so that Back leaves the view rather than undoes a letter.
function amend(changes) {
  const { view, values } = route();
  const top = scrollY;
  history.replaceState(history.state, "", address(view, { ...values, ...changes }));
  show();
  scrollTo(0, top);
}

// The button is drawn anew or goes, so the focus moves on to the first row that it brought.
function showMore(limit, shown) {
  amend({ limit });
  current().querySelectorAll(".rows :is(tbody tr, li)")[shown].querySelector("a")?.focus();
}

function show(overrides = {}) {
  const { view, values } = route();
  Object.assign(values, overrides);
  if (view in LISTS) remembered(view, location.hash);
  const [draw, tab = view] = DETAILS.get(view) ?? [];
  for (const section of sections) section.classList.toggle("away", section.id !== (draw ? "detail" : view));
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  $("detail").hidden = !draw;
  const controls = $(view)?.querySelector("form")?.elements ?? [];
  for (const control of controls) {
    if (control.value !== (values[control.name] ?? "")) control.value = values[control.name] ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
    values[control.name] = control.value;
  }
  if (main.ariaBusy) return;
  if (draw) $("detail").replaceChildren(...draw(values).flat().filter(Boolean));
  else if (view in LISTS) $(view).querySelector(".results").replaceChildren(...LISTS[view](values));
}

function arrive() {
  show();
  scrollTo(0, history.state?.top ?? 0);
}

function leave(link) {
  history.replaceState({ top: scrollY, link: linksInView().indexOf(link) }, "");
}

// Back returns to the link that was followed. Any other arrival is at the view's heading.
function placeFocus() {
  const target = linksInView()[history.state?.link] ?? Object.assign(current().querySelector("h2"), { tabIndex: -1 });
  target.focus({ preventScroll: true });
}

// One thing, or a filtered list, prints alone and in full. Any other view prints the whole report.
function beforePrint() {
  if (main.ariaBusy) return;
  const { view, values } = route();
  const form = current().querySelector("form");
  const isFiltered = Boolean(form && (values.q || values.show));
  main.classList.toggle("alone", isFiltered || DETAILS.has(view));
  if (main.classList.contains("alone")) show({ limit: Math.max(IN_PRINT.alone, Number(values.limit) || 0) });
  else if (!main.querySelector(".paper")) forPaper();
  if (isFiltered) {
    const filter = `${form.elements.show.selectedOptions[0].text}${values.q ? `, matching “${values.q}”` : ""}`;
    current().querySelector(".results").prepend(element("p", "filter", filter));
  }
  for (const details of main.querySelectorAll("details")) details.open = true;
}

function switchTheme() {
  const isDark = getComputedStyle(document.documentElement).getPropertyValue("--is-dark") === "1";
  document.documentElement.dataset.theme = isDark ? "light" : "dark";
  remembered("theme", document.documentElement.dataset.theme);
}

// A logo stands on white, unless more of it would show on the dark header.
async function groundLogo(logo) {
  await logo.decode();
  const canvas = new OffscreenCanvas(64, 64).getContext("2d");
  canvas.drawImage(logo, 0, 0, 64, 64);
  const { data } = canvas.getImageData(0, 0, 64, 64);
  let balance = 0;
  for (let at = 0; at < data.length; at += 4) balance += data[at + 3] * (0.3 * data[at] + 0.6 * data[at + 1] + 0.1 * data[at + 2] - 160);
  logo.classList.toggle("light", balance > 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  arrive();
  placeFocus();
});
addEventListener("click", ({ target }) => target.closest("a") && leave(target.closest("a")));
addEventListener("pageshow", ({ persisted }) => persisted && show());
addEventListener("submit", (event) => event.preventDefault());
addEventListener("input", ({ target }) => amend({ [target.name]: target.value, limit: "" }));
addEventListener("beforeprint", beforePrint);
addEventListener("afterprint", () => show());
document.documentElement.dataset.theme = remembered("theme") ?? "";
document.querySelectorAll(".logo").forEach(groundLogo);
Object.assign($("theme"), { hidden: false, onclick: switchTheme });
for (const image of document.querySelectorAll("[data-thumbnail]")) {
  Object.assign(image, { src: thumbnailSource(image.dataset.thumbnail), hidden: false });
}
show();
load().then(() => {
  main.ariaBusy = null;
  arrive();
});
