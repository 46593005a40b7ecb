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

function show() {
  const { view, values } = route();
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

function switchTheme() {
  const isDark = getComputedStyle(document.documentElement).getPropertyValue("--is-dark") === "1";
  document.documentElement.dataset.theme = isDark ? "light" : "dark";
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  arrive();
  const title = main.querySelector("section:not(.away) h2");
  if (title) Object.assign(title, { tabIndex: -1 }).focus({ preventScroll: true });
});
addEventListener("click", ({ target }) => target.closest("a") && history.replaceState({ top: scrollY }, ""));
addEventListener("pageshow", ({ persisted }) => persisted && show());
addEventListener("submit", (event) => event.preventDefault());
addEventListener("input", ({ target }) => amend({ [target.name]: target.value, limit: "" }));
addEventListener("beforeprint", () => main.ariaBusy || main.querySelector(".paper") || forPaper());
Object.assign($("theme"), { hidden: false, onclick: switchTheme });
for (const image of document.querySelectorAll("[data-thumbnail]")) {
  Object.assign(image, { src: thumbnailSource(image.dataset.thumbnail), hidden: false });
}
show();
load().then(() => {
  main.ariaBusy = null;
  arrive();
});
