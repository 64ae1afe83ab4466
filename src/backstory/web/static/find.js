// Finding in a transcript. The server counts the matches in each message; the browser marks those that are shown.

import { $, $$, askJson, latestOnly, on } from "./page.js";
import { part, transcript } from "./paging.js";

const MOST_MARKED = 5000;
const BLOCKS = "p, li, pre, td, th, h1, h2, h3, h4, h5, h6, .diff > span";
const MARGIN_PX = 60;
const finder = $("#find input");
let counts = []; // pairs of a message's number and its matches
let next = 0; // the message from which the server has yet to look, or 0
let place = 0; // among all matches

const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** What is typed, as a phrase; or else the words of the search that led here. */
function wanted() {
  const typed = finder.value.trim();
  if (typed) return new RegExp(typed.split(/\s+/).map(escaped).join("\\s+"), "giu");
  const words = (new URLSearchParams(location.search).get("q") ?? "").split(/[\s"“”]+/).filter(Boolean);
  return words.length ? new RegExp(words.map(escaped).join("|"), "giu") : null;
}

/** The text of an element, and where in it each text node starts. Bold text and highlighted code divide it. */
function textOf(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  let [text, block] = ["", null];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (block !== node.parentElement.closest(BLOCKS)) text += "\n";
    block = node.parentElement.closest(BLOCKS);
    nodes.push({ node, start: text.length });
    text += node.data;
  }
  return { text, nodes };
}

function* rangesIn(within, pattern) {
  for (const element of within && pattern ? $$("[data-text]", within) : []) {
    const { text, nodes } = textOf(element);
    let at = 0;
    const point = (offset) => {
      while (nodes[at].start + nodes[at].node.length < offset) at += 1;
      return [nodes[at].node, Math.max(0, offset - nodes[at].start)];
    };
    for (const { index, 0: match } of text.matchAll(pattern)) {
      const range = new Range();
      const [node, offset] = point(index + 1); // the node that holds its first character
      range.setStart(node, offset - 1);
      range.setEnd(...point(index + match.length));
      yield range;
    }
  }
}

export function markMatches() {
  if (!CSS.highlights) return;
  const marks = new Highlight();
  for (const range of rangesIn(finder.value.trim() ? transcript : $(".page > .current"), wanted())) {
    if (marks.add(range).size >= MOST_MARKED) break;
  }
  CSS.highlights.set("found", marks);
}

/** Shows a match of the current message. It may lie far down, or far along a line of a block that scrolls by itself. */
export function revealMatch(index = 0) {
  markMatches();
  const ranges = [...rangesIn($(".page > .current"), wanted())];
  const range = ranges[index] ?? ranges.at(-1);
  CSS.highlights?.delete("current");
  if (!range) return;
  if (finder.value.trim()) CSS.highlights?.set("current", new Highlight(range));
  const block = range.startContainer.parentElement.closest("pre, table");
  if (block) {
    const [match, frame] = [range.getBoundingClientRect(), block.getBoundingClientRect()];
    const isBeside = match.left < frame.left || match.right > frame.right;
    block.scrollBy(isBeside ? match.left - frame.left - MARGIN_PX : 0, match.top - frame.top - MARGIN_PX);
  }
  const { top } = range.getBoundingClientRect();
  if (top > innerHeight - MARGIN_PX) scrollBy(0, top - innerHeight / 2);
}

const countedMatches = () => counts.reduce((sum, [, count]) => sum + count, 0);

async function countMore() {
  const known = counts;
  const found = await askJson(part("find", { q: finder.value, first: next }));
  if (counts !== known) return; // another answer came first, or the text has changed
  counts = [...known, ...(found?.counts ?? [])];
  next = found?.next ?? 0;
}

/** `show` brings the message with a number into view. */
export function startFinding(show) {
  async function showMatch(step) {
    if (next && place + step >= countedMatches()) await countMore();
    const total = countedMatches();
    const output = $("#find output");
    place = (place + step + total) % total || 0;
    output.textContent = total ? `${place + 1} / ${total}${next ? "+" : ""}` : finder.value && output.dataset.none;
    let index = place;
    for (const [number, count] of counts) {
      if (index < count) {
        await show(number);
        break;
      }
      index -= count;
    }
    revealMatch(index);
  }

  const find = latestOnly(async () => {
    [counts, next, place] = [[], 1, 0];
    await showMatch(0);
  });

  finder.addEventListener("input", (event) => event.isComposing || find());
  finder.addEventListener("compositionend", () => find());
  finder.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) showMatch(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") finder.blur();
  });
  on("submit", "#find", (_, event) => event.preventDefault());
  on("click", "#find [data-step]", (button) => showMatch(Number(button.dataset.step)));
}
