// Forms that change something: ask first if need be, post, then show the outcome.

import { $, $$, ask, on, refresh, toast, PREFIX } from "./page.js";
import { whileWorking } from "./pulse.js";

const CARRIED = "backstory-message"; // from an action to the page that it leads to

/** The server's answer, which has an `error` if it refused. Null if there is none. */
async function post(address, fields) {
  const text = await whileWorking(ask(address, { method: "POST", body: new URLSearchParams(fields) }));
  const answer = text && JSON.parse(text);
  if (answer?.error) toast(answer.error, true);
  return answer;
}

const succeeded = (answer) => Boolean(answer) && !answer.error;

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

on("submit", "form[method=post]:not([data-instant])", async (form, event) => {
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  if (form.dataset.confirm && !(await confirmed(form.dataset.confirm, $("button", form).textContent))) return;
  form.setAttribute("aria-busy", "true");
  const done = await post(form.getAttribute("action"), new FormData(form));
  // It stays busy until the next page is there, or a second click would post it again.
  if (!done?.go) form.removeAttribute("aria-busy");
  for (const open of $$("dialog[open]")) open.close();
  for (const open of $$(".menu[open]")) open.open = false;
  if (!succeeded(done)) return;
  form.dispatchEvent(new Event("saved"));
  if (done.go) {
    sessionStorage.setItem(CARRIED, done.message);
    location.assign(done.go);
  } else if (done.copy) {
    await copy(done.copy, done.message);
  } else {
    await refresh();
    toast(done.message);
  }
});
addEventListener("pageshow", () => {
  for (const form of $$("form[aria-busy]")) form.removeAttribute("aria-busy");
});

/** A switch that is refused goes back. Text that is refused stays, with the reason beside it. */
async function saveAtOnce(form, field, fields) {
  const done = await post(form.getAttribute("action"), fields);
  const reason = $("[data-reason]", form);
  if (reason) reason.textContent = done?.error ?? "";
  if (field.type !== "checkbox") field.setAttribute("aria-invalid", !succeeded(done));
  else if (!succeeded(done)) field.checked = !field.checked;
  if (!succeeded(done)) return;
  await refresh();
  toast(done.message);
}

let saving = Promise.resolve(); // changes are saved one at a time, in the order that they were made

on("change", "form[data-instant]", (form, { target }) => {
  const fields = new FormData(form);
  saving = saving.then(() => saveAtOnce(form, target, fields));
});
on("submit", "form[data-instant]", (_, event) => event.preventDefault()); // Enter is a change too

// What a form has planned no longer holds once the form is edited.
on("input", "form[data-plans]", (form) => form.classList.add("edited"));

on("click", "[data-star]", async (star) => {
  const isOn = star.getAttribute("aria-pressed") !== "true";
  const done = await post(`${PREFIX}/do/favourite`, { id: star.dataset.star, on: Number(isOn) });
  if (succeeded(done)) star.setAttribute("aria-pressed", isOn);
});

if (sessionStorage.getItem(CARRIED)) toast(sessionStorage.getItem(CARRIED));
sessionStorage.removeItem(CARRIED);
