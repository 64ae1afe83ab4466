// The card editor: a draft that outlives the page, a preview, and completion of tags and ties.

import { $, $$, ask, latestOnly, on, PREFIX } from "./page.js";

const form = $("#editor");
const { body, project, about } = form.elements;
const DRAFT = `draft ${form.dataset.card}`;
const isToggle = (field) => field.type === "checkbox";
const fields = $$("[name]:not([type=hidden])", form);

function keepDraft() {
  const values = fields.map((field) => [field.name, isToggle(field) ? field.checked : field.value]);
  sessionStorage.setItem(DRAFT, JSON.stringify(Object.fromEntries(values)));
}

function restoreDraft() {
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  if (!draft) return;
  for (const field of fields) field[isToggle(field) ? "checked" : "value"] = draft[field.name];
  $("#restored").hidden = false;
}

const dropDraft = () => sessionStorage.removeItem(DRAFT);

const preview = latestOnly(async () => {
  const request = { method: "POST", body: new URLSearchParams({ body: body.value }), quiet: true };
  const html = await ask(`${PREFIX}/part/card-preview`, request);
  if (html !== null) $("#preview").innerHTML = html;
});

function warnOfUnwatchedTies() {
  $("#unwatched").hidden = Boolean(project.value) || !about.value.trim();
}

/** Where the tag or the line that holds the cursor starts and ends. */
function itemAtCursor({ value, selectionStart: cursor }) {
  const start = cursor - value.slice(0, cursor).split(/[,，\n] */).at(-1).length;
  return [start, cursor + value.slice(cursor).split(/[,，\n]/)[0].length];
}

const offersOf = (field) => document.getElementById(field.dataset.completes);

const complete = latestOnly(async (field) => {
  const typed = field.value.slice(...itemAtCursor(field));
  const query = new URLSearchParams({ field: field.name, typed, project: project.value });
  offersOf(field).innerHTML = (await ask(`${PREFIX}/part/completions?${query}`, { quiet: true })) ?? "";
});

form.addEventListener("input", ({ target }) => {
  keepDraft();
  warnOfUnwatchedTies();
  if (target === body) preview();
  if (target.dataset.completes) complete(target);
});
on("click", ".offers button", (offer) => {
  const field = $(`[data-completes=${offer.parentElement.id}]`);
  field.setRangeText(offer.value, ...itemAtCursor(field), "end");
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
});

form.addEventListener("saved", dropDraft);
on("click", "[data-discard]", dropDraft);
addEventListener("beforeunload", (event) => {
  if (sessionStorage.getItem(DRAFT)) event.preventDefault();
});

restoreDraft();
warnOfUnwatchedTies();
preview();
