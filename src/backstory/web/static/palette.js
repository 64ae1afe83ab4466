// Ctrl/Cmd-K: whatever the page marks with `data-command`, then sessions and cards.

import { $, $$, ask, latestOnly, parse, PREFIX } from "./page.js";

const dialog = $("#palette");
const input = $("input", dialog);
const list = $("#palette-options");

function commands(typed) {
  // Of two with one name the later counts, and the page's own may carry its filters.
  const marked = [...$$("[data-command]"), ...$$("main [data-command]")];
  const named = new Map(marked.map((one) => [(one.getAttribute("aria-label") ?? one.textContent).trim(), one]));
  return [...named].filter(([name]) => name.toLowerCase().includes(typed)).map(([name, element]) => {
    const option = Object.assign(document.createElement("div"), { textContent: name });
    option.setAttribute("role", "option");
    option.addEventListener("click", () => {
      dialog.close();
      element.click();
    });
    return option;
  });
}

function select(place) {
  const options = [...list.children];
  const chosen = options.at(place % options.length);
  options.forEach((option, number) => {
    option.id = `option-${number}`;
    option.tabIndex = -1;
    option.setAttribute("aria-selected", option === chosen);
  });
  input.setAttribute("aria-activedescendant", chosen?.id ?? "");
  chosen?.scrollIntoView({ block: "nearest" });
}

const selected = () => [...list.children].indexOf($("[aria-selected=true]", list));
let searching = null;

const search = latestOnly(async (query) => {
  const html = await ask(`${PREFIX}/part/palette?${new URLSearchParams({ q: query })}`);
  if (query !== input.value.trim() || html === null) return;
  const place = Math.max(selected(), 0);
  list.replaceChildren(...commands(query.toLowerCase()), ...$$("[role=option]", parse(html)));
  select(place);
});

function update() {
  const query = input.value.trim();
  list.replaceChildren(...commands(query.toLowerCase()));
  select(0);
  if (query) searching = search(query);
}

dialog.addEventListener("opened", () => {
  input.value = "";
  update();
});
input.addEventListener("input", update);
input.addEventListener("keydown", async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Enter")) return;
  event.preventDefault();
  if (step) return select(selected() + step);
  if (selected() < 0) await searching;
  list.children[selected()]?.click();
});
