// Finds graphs and nodes among those on the page. Users' text is only ever read and set as text.
const MOST_SHOWN = 200;
const box = document.getElementById("find");
const count = document.getElementById("count");
const results = document.getElementById("results");
const all = (selector) => [...document.querySelectorAll(selector)];
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
let entries;

function index() {
  // A graph leads to its camps where they are listed, as those come last.
  const graphs = new Map(all(".graph").map((element) => [element.textContent, element]));
  return [...graphs.values(), ...all("#members p bdi")].map((element) => ({
    element,
    key: plain(element.textContent),
  }));
}

function isolated(text) {
  return Object.assign(document.createElement("bdi"), { textContent: text });
}

function describe(element) {
  const name = isolated(element.textContent);
  if (element.matches(".graph")) return ["Graph ", name];
  const camp = element.parentNode.querySelector("b").textContent.toLowerCase();
  const graph = element.closest("details").querySelector(".graph").textContent;
  const tie = element.matches(".tie") ? " (tied)" : "";
  return [name, ` is in ${camp}${tie} of `, isolated(graph)];
}

function reveal(element) {
  element.closest("details")?.setAttribute("open", "");
  all(".found").forEach((other) => other.classList.remove("found"));
  element.classList.add("found");
  element.scrollIntoView({ block: "center" });
}

function result({ element }) {
  const button = document.createElement("button");
  button.append(...describe(element));
  button.addEventListener("click", () => reveal(element));
  return button;
}

box.addEventListener("input", () => {
  entries ??= index();
  const wanted = plain(box.value);
  const found = wanted ? entries.filter(({ key }) => key.includes(wanted)) : [];
  found.sort((a, b) => (b.key === wanted) - (a.key === wanted));
  results.replaceChildren(...found.slice(0, MOST_SHOWN).map(result));
  const more = found.length > MOST_SHOWN ? `; the first ${MOST_SHOWN} are shown` : "";
  count.textContent = wanted && `${found.length.toLocaleString("en")} found on this page${more}.`;
});
document.getElementById("finder").hidden = false;

addEventListener("hashchange", () => {
  const graph = document.getElementById(location.hash.slice(1))?.querySelector(".graph");
  if (graph) reveal(graph);
});

let folded = [];
addEventListener("beforeprint", () => {
  folded = all("details:not([open])");
  folded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)));
