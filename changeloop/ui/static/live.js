// Keeping the page up to date. It never moves to another snapshot by itself: it says that there is one.

import * as drafts from "./drafts.js";
import { $, $$, getJson, getPage, shown, snapshotOf } from "./server.js";

const PAUSE = 1500;
const REST_FOR_EACH_MS_OF_WORK = 4; // so that watching a large repository leaves the machine to the checks
const INBOX_EVERY = 20000; // an edit in a sandbox leaves no trace in the ledger

const parts = (page) => $$("main > section:not(#code, #activity)", page);
const served = new Map(parts(document).map((part) => [part.id, part.outerHTML]));
let newest = 0;

// A refusal is told once, and not again at each reload.
if ($("#refused")) history.replaceState(null, "", location.href.replace("&refused", ""));

export async function refresh() {
  const turn = ++newest;
  const page = await getPage(location.href);
  if (!page || turn !== newest || $("#confirm").open) return false;
  if (snapshotOf(page) !== snapshotOf()) {
    if ($("#bar[data-open]") && $("#bar[data-open]", page)) $("#moved").hidden = false;
    else location.assign(`change?id=${shown().change}`);
    return true;
  }
  document.title = page.title;
  for (const part of parts(page)) {
    if (served.get(part.id) === part.outerHTML) continue;
    served.set(part.id, part.outerHTML);
    replace(document.getElementById(part.id), part);
  }
  document.dispatchEvent(new Event("refreshed"));
  return true;
}

// After a refusal, in case it was the cache that made the page differ from what the decision saw.
export function refreshAfresh() {
  const address = new URL(location);
  address.searchParams.set("afresh", "");
  history.replaceState(null, "", address);
  return refresh();
}

export function showWhatChanged() {
  location.assign(`change?id=${shown().change}&since=${snapshotOf()}&refused#code`);
}

function replace(old, part) {
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const opened = new Set($$("details[open] > summary", old).map((summary) => summary.textContent));
  old.replaceWith(part);
  for (const summary of $$("summary", part)) summary.parentElement.open ||= opened.has(summary.textContent);
  drafts.restore(part);
  if (focused) $$("a, button, textarea, summary", part).find((each) => nameOf(each) === nameOf(focused))?.focus();
}

const nameOf = (control) => control.id || control.dataset.draft || control.textContent;

// The page of a change that is being proven or landed is refreshed when that ends. All others keep up meanwhile.
const isWorkedOn = () => $("#bar") && $("#activity[aria-busy]")?.dataset.change === shown().change;

export async function watch() {
  const address = $("#bar") ? `pulse?id=${shown().change}` : "pulse";
  let stamp = document.body.dataset.stamp;
  let refreshed = Date.now();
  for (;;) {
    const started = Date.now();
    const pulse = document.hidden || isWorkedOn() ? null : await getJson(address);
    if (pulse) {
      for (const line of $$("[data-running]")) line.textContent = pulse.running[line.dataset.running] ?? "";
      if (pulse.snapshot && $("#bar[data-open]")) $("#moved").hidden = pulse.snapshot === snapshotOf();
      const isDue = pulse.stamp !== stamp || ($("#inbox") && Date.now() - refreshed > INBOX_EVERY);
      const isBusy = $("#confirm").open || document.activeElement.matches("textarea");
      if (isDue && !isBusy && (await refresh())) [stamp, refreshed] = [pulse.stamp, Date.now()];
    }
    await new Promise((wake) => setTimeout(wake, Math.max(PAUSE, REST_FOR_EACH_MS_OF_WORK * (Date.now() - started))));
  }
}
