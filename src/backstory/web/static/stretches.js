// A transcript of any length: only the stretches near the reader are in the page.

import { $, $$, ask, askJson, load, on, parse, PREFIX } from "./page.js";

export const transcript = $("#transcript");
const SIZE = Number(transcript.dataset.size);
const MOST_STRETCHES = 8;
const AHEAD_PX = 2000;

export const part = (name, fields) => `${PREFIX}/part/${name}?${new URLSearchParams({ id: transcript.dataset.id, ...fields })}`;
export const message = (number) => document.getElementById(`m${number}`);
export const numberOf = (element) => Number(element.id.slice(1));
const first = () => Number(transcript.firstElementChild.dataset.first);
const last = () => Number(transcript.lastElementChild.dataset.last);
export let total = Number(transcript.lastElementChild.dataset.total);
let turnCosts = {};
let queue = Promise.resolve();

/** Changes to the page's stretches happen one at a time, or they would overlap or leave gaps. */
const inTurn = (work) => (...given) => (queue = queue.catch(reportError).then(() => work(...given)));

async function fetchStretch(fields) {
  const stretch = $(".stretch", parse(await ask(part("stretch", fields)) ?? ""));
  if (stretch) total = Number(stretch.dataset.total);
  return stretch;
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

function append(stretch) {
  transcript.append(stretch);
  const top = transcript.firstElementChild;
  const isFarAbove = top.getBoundingClientRect().bottom < -2 * AHEAD_PX;
  if (transcript.children.length > MOST_STRETCHES && isFarAbove) keepingPlace(stretch, () => top.remove());
}

function prepend(stretch) {
  keepingPlace(transcript.firstElementChild, () => transcript.prepend(stretch));
  const bottom = transcript.lastElementChild;
  const isFarBelow = bottom.getBoundingClientRect().top > innerHeight + 2 * AHEAD_PX;
  if (transcript.children.length > MOST_STRETCHES && isFarBelow) bottom.remove();
}

let isFilling = false;

const fillOnce = inTurn(async () => {
  const { top, bottom } = transcript.getBoundingClientRect();
  const goesDown = bottom < innerHeight + AHEAD_PX && last() < total && !$(".unplayed");
  if (!goesDown && !(top > -AHEAD_PX && first() > 1)) return false;
  const stretch = await fetchStretch(goesDown ? { first: last() + 1 } : { first: Math.max(1, first() - SIZE), last: first() - 1 });
  if (!stretch) return false;
  (goesDown ? append : prepend)(stretch);
  changed();
  return true;
});

export async function fill() {
  if (isFilling) return;
  isFilling = true;
  while (await fillOnce());
  isFilling = false;
}

/** The element of a message, fetched if it is not in the page. */
export const reach = inTurn(async (number) => {
  if (!message(number)) {
    const isNext = number === last() + 1;
    const stretch = await fetchStretch({ first: isNext ? number : Math.max(1, number - SIZE / 2) });
    if (stretch) isNext ? append(stretch) : transcript.replaceChildren(stretch);
    changed();
  }
  return message(number);
});

/** Adds what a live session has gained, and whether there was any. A call's result can come after the call. */
export const catchUp = inTurn(async () => {
  const tail = transcript.lastElementChild;
  const [before, isAtEnd] = [total, last() >= total];
  const stretch = await fetchStretch({ first: isAtEnd ? tail.dataset.first : total });
  if (stretch && isAtEnd) {
    for (const fresh of $$(".stretch > [id]", stretch)) {
      const old = message(numberOf(fresh));
      if (!old) tail.append(fresh);
      else if ($(".awaiting", old) && !$(".awaiting", fresh)) old.replaceWith(Object.assign(fresh, { open: old.open }));
    }
    Object.assign(tail.dataset, stretch.dataset);
  }
  if (total !== before) loadTurnCosts();
  return total !== before;
});

export async function unfold(step) {
  step.open = true;
  if (step.children.length > 1) return;
  await load(step.appendChild(document.createElement("div")), part("message", { number: numberOf(step) }));
  changed();
}

on("toggle", ".stretch > details", (step) => step.open ? unfold(step) : $(":scope > div", step)?.remove());
addEventListener("scroll", fill, { passive: true });
loadTurnCosts();
