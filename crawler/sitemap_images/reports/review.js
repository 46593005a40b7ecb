"use strict";
const AT_A_TIME = 120;
const { site, groups } = JSON.parse(document.getElementById("data").textContent);

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const pathOf = (url) => url.slice(url.indexOf("/", 8));

/** The option for this one URL, quoted for a shell. */
function option(flag, url) {
  const pattern = `^${pathOf(url).replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}$`;
  return `${flag} '${pattern.replaceAll("'", "'\\''")}'`;
}

/** A page that was left out is no link, as it may be one that changes something. */
function card([url, page, note, isLoaded], group) {
  const picture = isLoaded ? element("img", { loading: "lazy", alt: "", src: url }) : "Not loaded";
  return element(
    "li",
    {},
    !group.are_pages && element("span", { className: "frame" }, picture),
    isLoaded ? element("a", { href: url }, pathOf(url)) : element("span", {}, url),
    note && element("span", {}, note),
    page && element("span", {}, "on ", element("a", { href: page }, pathOf(page))),
    group.flag && element("code", {}, option(group.flag, url)),
  );
}

function section(group, cards, isOpen) {
  const list = element("ul", { className: group.are_pages ? "pages" : "" });
  const more = element("button", { type: "button" }, "Show more");
  const title = element("summary", {}, `${group.title} (${cards.length.toLocaleString("en")})`);
  const details = element("details", { open: isOpen }, title, list, more);
  function showMore() {
    const shown = list.children.length;
    list.append(...cards.slice(shown, shown + AT_A_TIME).map((each) => card(each, group)));
    more.hidden = list.children.length === cards.length;
  }
  more.addEventListener("click", showMore);
  details.addEventListener("toggle", () => list.children.length || showMore());
  return details;
}

function show(search) {
  const matches = ([url, page]) => !search || url.toLowerCase().includes(search) || page.toLowerCase().includes(search);
  const listedLast = [...groups.slice(1), groups[0]];
  const found = listedLast.map((group) => [group, group.cards.filter(matches)]).filter(([, cards]) => cards.length);
  const sections = found.map(([group, cards]) => section(group, cards, Boolean(search) || group === groups[0]));
  document.querySelector("main").replaceChildren(...(sections.length ? sections : ["Nothing matches."]));
}

document.title = document.querySelector("h1").textContent = `Review of ${site}`;
document.querySelector("input").addEventListener("input", (event) => show(event.target.value.trim().toLowerCase()));
show("");
