// The menu that picks a period: one that ends now, a day, a month or a range.

import { $, $$, on } from "./page.js";

function choose(menu, since, until) {
  $("[name=since]", menu).value = since || menu.dataset.any;
  $("[name=until]", menu).value = until;
  menu.dispatchEvent(new Event("input")); // for controls.js
}

function clearFields(menu, kept = []) {
  for (const field of $$("[data-bound]", menu)) if (!kept.includes(field)) field.value = "";
}

const rangeFields = (menu) => [$("[data-bound=since]", menu), $("[data-bound=until]", menu)];

on("click", ".period [data-since]", (button) => {
  const menu = button.closest(".period");
  clearFields(menu);
  choose(menu, button.dataset.since, "");
  menu.open = false;
  $("summary", menu).focus();
});

on("input", ".period [data-bound]", (field) => {
  const menu = field.closest(".period");
  if (!field.validity.valid) return; // half typed
  const fields = field.dataset.bound === "both" ? [field, field] : rangeFields(menu);
  const bounds = fields.map(({ value }) => value);
  if (bounds.every(Boolean)) bounds.sort();
  clearFields(menu, fields);
  choose(menu, ...bounds);
});

on("toggle", ".period", (menu) => {
  menu.classList.remove("flipped");
  menu.classList.toggle("flipped", menu.open && $("div", menu).getBoundingClientRect().right > document.documentElement.clientWidth);
});

// The range shows the days that the address has.
for (const menu of $$(".period")) {
  for (const field of rangeFields(menu)) {
    const { value } = $(`[name=${field.dataset.bound}]`, menu);
    if (/^\d{4}-\d\d-\d\d$/.test(value)) field.value = value;
  }
}
