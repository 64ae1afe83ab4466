// Forms that change something: ask first if need be, post, then show the outcome.

import { $, $$, ask, on, refresh, toast, PREFIX } from "./page.js";
import { whileWorking } from "./pulse.js";

const CARRIED = "backstory-message"; // from an action to the page that it leads to
let hasUnsavedEdits = false;

async function post(address, fields) {
  const text = await whileWorking(ask(address, { method: "POST", body: new URLSearchParams(fields) }));
  const answer = text && JSON.parse(text);
  if (answer?.error) toast(answer.error, true);
  return answer && !answer.error ? answer : null;
}

function confirmed(question, verb) {
  const dialog = $("#confirm");
  $("p", dialog).textContent = question;
  $(".danger", dialog).textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

async function copy(text, message) {
  try {
    await navigator.clipboard.writeText(text);
    toast(message);
  } catch {
    // Safari allows no copying once the click is over.
    $("#copy textarea").value = text;
    $("#copy").showModal();
    $("#copy textarea").select();
  }
}

on("submit", "form[method=post]", async (form, event) => {
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  if (form.dataset.confirm && !(await confirmed(form.dataset.confirm, $("button", form).textContent))) return;
  form.setAttribute("aria-busy", "true");
  const done = await post(form.getAttribute("action"), new FormData(form));
  form.removeAttribute("aria-busy");
  for (const open of $$("dialog[open]")) open.close();
  for (const open of $$(".menu[open]")) open.open = false;
  if (!done) {
    if ("instant" in form.dataset) form.reset();
  } else if (done.go) {
    hasUnsavedEdits = false;
    sessionStorage.setItem(CARRIED, done.message);
    location.assign(done.go);
  } else if (done.copy) {
    await copy(done.copy, done.message);
  } else {
    await refresh();
    toast(done.message);
  }
});

on("change", "form[data-instant]", (form) => form.requestSubmit());

on("click", "[data-star]", async (star) => {
  const isOn = star.getAttribute("aria-pressed") !== "true";
  if (await post(`${PREFIX}/do/favourite`, { id: star.dataset.star, on: Number(isOn) })) star.setAttribute("aria-pressed", isOn);
});

on("input", "[data-guard-edits]", () => { hasUnsavedEdits = true; });
on("click", "[data-discard]", () => { hasUnsavedEdits = false; });
addEventListener("beforeunload", (event) => { if (hasUnsavedEdits) event.preventDefault(); });

if (sessionStorage.getItem(CARRIED)) toast(sessionStorage.getItem(CARRIED));
sessionStorage.removeItem(CARRIED);
