// A transcript of any length: only the pages of messages near the reader are in the document.

import { $, $$, ask, askJson, latestOnly, load, on, parse, PREFIX } from "./page.js";

export const transcript = $("#transcript");
const SIZE = Number(transcript.dataset.size);
const MOST_PAGES = 8;
const AHEAD_PX = 2000;

export const part = (name, fields) => `${PREFIX}/part/${name}?${new URLSearchParams({ id: transcript.dataset.id, ...fields })}`;
export const message = (number) => document.getElementById(`m${number}`);
export const numberOf = (element) => Number(element.id.slice(1));
const first = () => Number(transcript.firstElementChild.dataset.first);
const last = () => Number(transcript.lastElementChild.dataset.last);
export let total = Number(transcript.lastElementChild.dataset.total);
let turnCosts = {};
let queue = Promise.resolve();

/** Changes to the pages happen one at a time, or they would overlap or leave gaps. */
const inTurn = (work) => (...given) => (queue = queue.catch(reportError).then(() => work(...given)));

async function fetchPage(fields) {
  const page = $(".page", parse(await ask(part("page", fields)) ?? ""));
  if (page) total = Number(page.dataset.total);
  return page;
}

function changed() {
  for (const prompt of $$("article.user")) $(".turn-cost", prompt).textContent = turnCosts[numberOf(prompt)] ?? "";
  transcript.dispatchEvent(new Event("changed"));
}

async function loadTurnCosts() {
  turnCosts = await askJson(part("turn-costs")) ?? {};
  changed();
}

function keepingPlace(anchor, change) {
  const before = anchor.getBoundingClientRect().top;
  change();
  scrollBy(0, anchor.getBoundingClientRect().top - before);
}

function append(page) {
  transcript.append(page);
  const top = transcript.firstElementChild;
  const isFarAbove = top.getBoundingClientRect().bottom < -2 * AHEAD_PX;
  if (transcript.children.length > MOST_PAGES && isFarAbove) keepingPlace(page, () => top.remove());
}

function prepend(page) {
  keepingPlace(transcript.firstElementChild, () => transcript.prepend(page));
  const bottom = transcript.lastElementChild;
  const isFarBelow = bottom.getBoundingClientRect().top > innerHeight + 2 * AHEAD_PX;
  if (transcript.children.length > MOST_PAGES && isFarBelow) bottom.remove();
}

const fillOnce = inTurn(async () => {
  const { top, bottom } = transcript.getBoundingClientRect();
  const goesDown = bottom < innerHeight + AHEAD_PX && last() < total && !$(".unplayed");
  if (!goesDown && !(top > -AHEAD_PX && first() > 1)) return false;
  const page = await fetchPage(goesDown ? { first: last() + 1 } : { first: Math.max(1, first() - SIZE), last: first() - 1 });
  if (!page) return false;
  (goesDown ? append : prepend)(page);
  changed();
  return true;
});

export const fill = latestOnly(async () => {
  while (await fillOnce());
});

/** The element of a message, fetched if it is not in the document. */
export const reach = inTurn(async (number) => {
  if (!message(number)) {
    const isNext = number === last() + 1;
    const page = await fetchPage({ first: isNext ? number : Math.max(1, number - SIZE / 2) });
    if (page) isNext ? append(page) : transcript.replaceChildren(page);
    changed();
  }
  return message(number);
});

/** Adds what a live session has gained, and tells whether there was any. A message can also change in place. */
export const catchUp = inTurn(async () => {
  const tail = transcript.lastElementChild;
  const [before, isAtEnd] = [total, last() >= total];
  const page = await fetchPage({ first: isAtEnd ? tail.dataset.first : total });
  let hasChanged = total !== before;
  if (page && isAtEnd) {
    for (const fresh of $$(".page > [id]", page)) {
      const old = message(numberOf(fresh));
      if (old?.dataset.version === fresh.dataset.version) continue;
      if (old) old.replaceWith(fresh);
      else tail.append(fresh);
      if (old?.open) await unfold(fresh);
      hasChanged = true;
    }
    Object.assign(tail.dataset, page.dataset);
  }
  if (hasChanged) loadTurnCosts();
  return hasChanged;
});

const loads = new WeakMap(); // by the element that each fills

export async function unfold(step) {
  step.open = true;
  if (step.children.length === 1) {
    const body = step.appendChild(document.createElement("div"));
    loads.set(body, load(body, part("message", { number: numberOf(step) })).then(changed));
  }
  await loads.get(step.lastElementChild);
}

export const messages = () => $$(".page > [id]");

/** The first message that the toolbar does not hide. */
export function topMessage() {
  const { bottom } = $(".toolbar").getBoundingClientRect();
  return messages().find((element) => element.getBoundingClientRect().bottom > bottom);
}

on("toggle", ".page > details", (step) => step.open ? unfold(step) : $(":scope > div", step)?.remove());
addEventListener("scroll", fill, { passive: true });
loadTurnCosts();
