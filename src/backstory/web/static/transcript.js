// Moving about a transcript: going to a message, replaying, following, and keeping the place.

import { markMatches, revealMatch, startFinding } from "./find.js";
import { isTyping } from "./keys.js";
import { $, $$, latestOnly, on, refresh } from "./page.js";
import { catchUp, fill, message, messages, numberOf, reach, topMessage, total, transcript, unfold } from "./paging.js";
import { keepPlace, openedLists, reopenLists } from "./place.js";

const FOLLOW_MS = 1500;
const PLAY_MS = 900;
const position = $("#position");
const isOn = (button) => $(button).getAttribute("aria-pressed") === "true";
const turn = (button, state) => $(button).setAttribute("aria-pressed", state);
let played = 0; // the last message that a replay shows

const goTo = latestOnly(async (number, block = "start") => {
  const element = await reach(number);
  if (!element) return;
  $(".page > .current")?.classList.remove("current");
  element.classList.add("current");
  if (element.matches("details")) await unfold(element);
  element.scrollIntoView({ block });
  fill();
});

function show(number) {
  turn("#follow", false);
  if (isOn("#replay")) return play(number);
  return goTo(number);
}

async function goToEnd() {
  await reach(total);
  scrollTo(0, document.documentElement.scrollHeight);
  fill();
}

async function goToStart() {
  turn("#follow", false);
  await reach(1);
  scrollTo(0, 0);
  fill();
}

// The browser's own keys would stop at the ends of the pages that it has.
addEventListener("keydown", (event) => {
  const key = (event.metaKey && { ArrowUp: "Home", ArrowDown: "End" }[event.key]) || event.key;
  if (!["Home", "End"].includes(key) || event.shiftKey || isTyping(event) || event.target.closest("pre")) return;
  event.preventDefault();
  if (isOn("#replay")) play(key === "Home" ? 1 : total);
  else if (key === "Home") goToStart();
  else goToEnd();
});

startFinding(show);

// Replaying.

function hideUnplayed() {
  const isReplaying = isOn("#replay");
  for (const element of messages()) {
    element.classList.toggle("unplayed", isReplaying && numberOf(element) > played);
  }
}

async function play(number) {
  played = Math.min(Math.max(number, 1), total);
  if (played === total) turn("#play", false);
  position.value = played;
  $("#replay-controls output").textContent = `${played} / ${total}`;
  hideUnplayed();
  await goTo(played, "nearest");
}

on("click", "#replay", () => {
  turn("#replay", !isOn("#replay"));
  turn("#play", false);
  $("#replay-controls").hidden = !isOn("#replay");
  hideUnplayed();
  isOn("#replay") ? show(Number(position.value)) : fill();
});
on("click", "#replay-controls [data-step]", (button) => play(played + Number(button.dataset.step)));
on("click", "#play", () => turn("#play", !isOn("#play")));
setInterval(() => isOn("#play") && play(played + 1), PLAY_MS);
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && isOn("#replay") && !isTyping(event)) play(played + step);
});

// Following a live session. Moving up stops it, whether by wheel, key, touch or scroll bar.

const follow = latestOnly(async (atOnce) => {
  const hasChanged = await catchUp();
  if (hasChanged && isOn("#follow") && !$("[data-region] :is(.menu[open], :focus-visible)")) await refresh();
  if ((hasChanged || atOnce) && isOn("#follow")) await goToEnd();
});

on("click", "#follow", () => {
  if (isOn("#replay")) $("#replay").click();
  turn("#follow", !isOn("#follow"));
  if (isOn("#follow")) follow(true);
});
let lastTop = scrollY;
addEventListener("scroll", () => {
  const isAtEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
  if (scrollY < lastTop && !isAtEnd) turn("#follow", false);
  lastTop = scrollY;
}, { passive: true });
on("focusin", "#transcript :focus-visible", () => turn("#follow", false));
setInterval(() => isOn("#follow") && !document.hidden && follow(false), FOLLOW_MS);

// The slider shows and sets the place in the whole session.

position.addEventListener("input", () => show(Number(position.value)));
addEventListener("scroll", () => {
  if (isOn("#replay") || position.matches(":active, :focus-visible")) return;
  const top = topMessage();
  if (top) position.value = numberOf(top);
}, { passive: true });

transcript.addEventListener("changed", () => {
  position.max = total;
  hideUnplayed();
  markMatches();
});

// Opening: where the reader was before Back or a reload, or else at the message that the address names.

function readPlace() {
  const element = topMessage();
  if (!element || isOn("#follow")) return null;
  const unfolded = $$(".page > [open]").map(numberOf);
  return { number: numberOf(element), top: element.getBoundingClientRect().top, unfolded, lists: openedLists() };
}

async function returnTo({ number, top, unfolded, lists }) {
  turn("#follow", false);
  reopenLists(lists);
  const element = await reach(number);
  await Promise.all(unfolded.map(message).filter(Boolean).map(unfold));
  const align = () => element && scrollBy(0, element.getBoundingClientRect().top - top);
  align();
  await fill();
  align(); // there may have been too little below it
}

const place = keepPlace(readPlace);
const at = Number(transcript.dataset.at);
if (place) returnTo(place);
else if (at) goTo(at).then(() => isOn("#follow") ? goToEnd() : revealMatch());
else fill();
