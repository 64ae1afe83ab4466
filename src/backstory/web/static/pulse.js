// Today's figures in the tab's title, and the progress of indexing or of a long action.

import { $, askJson, latestOnly, refresh, PREFIX } from "./page.js";

const BUSY_MS = 700;
const CALM_MS = 15_000;
const TODAY_MS = 5000;
const REFRESH_MS = 4000; // while indexing
const title = document.title;
let actions = 0;
let refreshedAt = 0;
let timer;

const beat = latestOnly(async () => {
  const pulse = await askJson(`${PREFIX}/part/pulse`, { quiet: true });
  const wasIndexing = ["absent", "building"].includes($("#index").dataset.state);
  if (pulse) {
    $("#today-figures").textContent = pulse.today;
    document.title = location.pathname === `${PREFIX}/` ? `${pulse.today} · ${title}` : `${title} · ${pulse.today}`;
    showProgress(pulse.progress);
    const isInUse = $("[data-region] :focus, [data-region] [open]");
    const hasMore = wasIndexing && (!pulse.indexing || performance.now() - refreshedAt > REFRESH_MS);
    if ((hasMore && !isInUse) || isOutdated(pulse.stamp)) {
      await refresh();
      refreshedAt = performance.now();
    }
  }
  beatIn(pulse && (pulse.progress || actions) ? BUSY_MS : calmMilliseconds());
});

/** Whether Today shows something else by now. A refresh can give the focus back only to what has an id. */
function isOutdated(stamp) {
  const shown = $("[data-stamp]")?.dataset.stamp;
  return shown !== undefined && shown !== stamp && !$("[data-region] :focus-visible:not([id])");
}

function calmMilliseconds() {
  if (document.hidden) return 4 * CALM_MS;
  return $("[data-stamp]") ? TODAY_MS : CALM_MS;
}

function beatIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(beat, milliseconds);
}

function showProgress(progress) {
  $("#progress").hidden = !progress;
  if (!progress) return;
  const { task, done, total } = progress;
  $("#progress span").textContent = total ? `${task} ${done.toLocaleString()} / ${total.toLocaleString()}` : task;
  if (total) Object.assign($("#progress progress"), { max: total, value: done });
}

export async function whileWorking(work) {
  actions += 1;
  beatIn(BUSY_MS);
  try {
    return await work;
  } finally {
    actions -= 1;
  }
}

document.addEventListener("visibilitychange", () => document.hidden || beat());
beat();
