// Asking the server, and putting its answers into the page.

/** What every address of this run starts with. It is kept for bookmarks (guard.py), where no other port can read it. */
export const PREFIX = document.body.dataset.prefix;
localStorage.setItem("prefix", PREFIX);

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Listens on the whole document, so that elements which arrive later are covered. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  }, true);
}

let toastTimer;

export function toast(message, failed = false) {
  const box = $("#toast");
  const asCode = (textContent) => Object.assign(document.createElement("code"), { textContent });
  box.replaceChildren(...message.split(/`([^`]+)`/).map((piece, place) => (place % 2 ? asCode(piece) : piece)));
  box.className = failed ? "failed" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 3000 + 50 * message.length);
}

/** The answer's text, or null once the user has been told why there is none. */
export async function ask(address, options = {}) {
  try {
    // A page from before a restart works again once the browser has signed in, in any tab.
    const current = address.replace(PREFIX, localStorage.getItem("prefix") ?? PREFIX);
    const response = await fetch(current, { ...options, headers: { "x-backstory": "1" } });
    const text = await response.text();
    if (!response.headers.get("content-type").startsWith("text/plain")) return text;
    if (!options.quiet) toast(text, true);
  } catch {
    if (!options.quiet && !leaving) toast(document.body.dataset.offline, true);
  }
  return null;
}

let leaving = false;
addEventListener("pagehide", () => { leaving = true; });
addEventListener("pageshow", () => { leaving = false; });

/** A failed part comes as a page of its own. */
export async function askJson(address, options) {
  const text = await ask(address, options);
  return text && !text.trimStart().startsWith("<") ? JSON.parse(text) : null;
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** Runs `work` one call at a time. Calls made meanwhile collapse into the last, so typing never builds a queue. */
export function latestOnly(work) {
  let running = null;
  let waiting = null;
  return (...given) => {
    waiting = given;
    running ??= (async () => {
      try {
        while (waiting) {
          const next = waiting;
          waiting = null;
          await work(...next);
        }
      } finally {
        running = null;
      }
    })();
    return running;
  };
}

/** Shows this address afresh. Only regions are replaced, so filters and a transcript keep their state. */
export const refresh = latestOnly(async () => {
  const html = await ask(location.href);
  if (html === null) return;
  const fresh = parse(html);
  const focused = document.activeElement;
  for (const region of $$("[data-region]")) {
    const replacement = fresh.getElementById(region.id);
    if (!replacement) continue;
    // A part that loads later shows what it had until then.
    for (const part of $$("[data-load]", replacement)) {
      const path = (element) => element.dataset.load.split("?")[0];
      const old = $$("[data-load]", region).find((candidate) => path(candidate) === path(part));
      if (old) part.replaceChildren(...old.childNodes);
    }
    for (const list of $$(".rest", replacement)) list.open = Boolean(document.getElementById(list.id)?.open);
    region.replaceWith(replacement);
    loadParts(replacement);
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
});

export async function load(part, address = part.dataset.load) {
  part.dataset.loading = address;
  const html = await ask(address);
  if (part.dataset.loading !== address) return;
  const opened = $$(".rest[open]", part).map(({ id }) => id);
  if (html !== null) part.innerHTML = html;
  for (const list of $$(".rest", part)) list.open = opened.includes(list.id);
  delete part.dataset.loading;
  if ($("[data-retry]", part)) setTimeout(() => part.isConnected && load(part, address), 500);
}

export function loadParts(within) {
  for (const part of $$("[data-load]", within)) {
    if (!part.closest("dialog:not([open])")) load(part);
  }
}

loadParts(document);
if ($("#content > [data-retry]")) setTimeout(() => location.reload(), 500);
