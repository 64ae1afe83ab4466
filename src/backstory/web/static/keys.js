// Shortcuts that every page has.

import { $, $$ } from "./page.js";

let wentAt = -Infinity; // when `g` was pressed

// A filter keeps the focus once it is chosen, and a dialog's field does for a moment after the dialog closes.
const FIELD = ":is(input:not([type=checkbox], [type=radio]), textarea, select:not([data-live] *)):not(dialog *)";

export const isTyping = ({ target }) => target.matches(FIELD) || Boolean($("dialog[open]"));

function moveAmongRows(step) {
  const rows = $$("[data-row]").filter((row) => row.offsetParent);
  const at = rows.indexOf(document.activeElement);
  const firstInSight = rows.find((row) => row.getBoundingClientRect().top >= 0);
  (at < 0 ? firstInSight : rows[at + step])?.focus();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isOnRow = target.matches("a[data-row]");
  if (event.isComposing) return;
  if ((event.ctrlKey || event.metaKey) && key.toLowerCase() === "k") $(".open-palette").click();
  else if (key === "ArrowDown" && target.matches("[data-live] [type=search]")) moveAmongRows(1);
  else if (key === "Escape" && target.matches(":is(input, textarea, select):not(dialog *)")) target.blur();
  else if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
  else if (event.timeStamp - wentAt < 1000 && /^[a-z]$/.test(key)) $(`[data-go=${key}]`)?.click();
  else if (key === "g") wentAt = event.timeStamp;
  else if (key === "j" || (key === "ArrowDown" && isOnRow)) moveAmongRows(1);
  else if (key === "k" || (key === "ArrowUp" && isOnRow)) moveAmongRows(-1);
  else if (key === "?") $("[data-open=keys]").click();
  else if (key === "/" && $("main .query input")) $("main .query input").select();
  else if (key === "/") $("[data-go=f]").click();
  else return;
  event.preventDefault();
});

if (/Mac|iP/.test(navigator.platform)) for (const label of $$("[data-shortcut]")) label.textContent = "⌘ K";
