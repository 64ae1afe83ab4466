// Keeping the reader's place through Back and reload. The browser cannot, since parts of a page come later.

import { $, $$, on, refresh } from "./page.js";

history.scrollRestoration = "manual";

/** Saves what `read` returns on leaving. Returns what was saved at this address, if the reader has come back to it. */
export function keepPlace(read) {
  const key = () => `place ${location.href}`;
  addEventListener("pagehide", () => sessionStorage.setItem(key(), JSON.stringify(read())));
  const isReturn = ["reload", "back_forward"].includes(performance.getEntriesByType("navigation")[0]?.type);
  return isReturn ? JSON.parse(sessionStorage.getItem(key())) : null;
}

export const openedLists = () => $$(".rest[open]").map(({ id }) => id);

export function reopenLists(ids) {
  for (const list of $$(".rest")) list.open ||= ids.includes(list.id);
}

const readPlace = () => ({
  top: scrollY,
  row: document.activeElement.closest("[data-row]")?.href,
  lists: openedLists(),
  unfolded: $$("[data-unfold][aria-expanded=true]").map(({ dataset }) => dataset.unfold),
});

/** Goes to the place each time that the page grows, until it is whole or the reader does something. */
function returnTo({ top, row, lists, unfolded }) {
  function settle() {
    reopenLists(lists);
    for (const button of $$("[data-unfold][aria-expanded=false]")) if (unfolded.includes(button.dataset.unfold)) button.click();
    $$("a[data-row]").find(({ href }) => href === row)?.focus({ preventScroll: true });
    scrollTo(0, top);
    if (!$("main [data-loading], main [data-retry]")) growth.disconnect();
  }
  const growth = new ResizeObserver(() => requestAnimationFrame(settle));
  growth.observe($("main"));
  for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, () => growth.disconnect(), { once: true, passive: true });
}

// A link that lengthens the list that it ends.
on("click", "a[data-in-place]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  refresh();
});

// A transcript keeps its place by message.
const place = $("#transcript") ? null : keepPlace(readPlace);
if (place) returnTo(place);
