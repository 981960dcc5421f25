// The files of a change. Each one's lines are fetched as it comes near the window, so a long diff costs no more at first.

import { $, $$, act, element, getPage, on, toast } from "./server.js";

const BATCH = 10;
const ROW_HEIGHT = 20;
const MOST_ROWS_AT_FIRST = 1500;

export const cards = $$(".file");
const entries = new Map($$("#files .index li").map((entry, place) => [cards[place], entry]));
const near = new Set();
const loads = new Map();

export const cardOf = (path) => cards.find((card) => card.dataset.path === path);
const isOpen = (card) => !$(".lines", card).hidden;

const observer = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) near[isIntersecting ? "add" : "delete"](target);
    loadNear();
  },
  { rootMargin: "1500px 0px" },
);

let isLoading = false;

async function loadNear() {
  const batch = [...near].filter((card) => isOpen(card) && !loads.has(card)).slice(0, BATCH);
  if (isLoading || !batch.length) return;
  isLoading = true;
  await load(batch);
  isLoading = false;
  loadNear();
}

function load(batch, isWhole = false) {
  const loading = fetchLines(batch, isWhole);
  for (const card of batch) loads.set(card, loading);
  return loading;
}

async function fetchLines(batch, isWhole) {
  const { old, new: now } = $("#files").dataset;
  const query = new URLSearchParams({ old, new: now, paths: batch.map((card) => card.dataset.path) });
  const page = await getPage(`files?${query}${isWhole ? "&whole" : ""}`);
  for (const card of batch) {
    const loaded = page && $$("[data-path]", page).find((each) => each.dataset.path === card.dataset.path);
    const lines = $(".lines", card);
    lines.style.minHeight = "";
    if (!loaded) {
      lines.replaceChildren(element("p", "body", "The diff could not be loaded. ", element("button", "small retry", "Try again")));
      continue;
    }
    $(".notes", card).replaceWith($(".notes", loaded));
    lines.replaceChildren(...$(".lines", loaded).children);
    $(".whole", card).ariaPressed = String(isWhole);
    card.dispatchEvent(new Event("loaded", { bubbles: true }));
  }
}

export async function unfold(card, open = true) {
  $(".lines", card).hidden = !open;
  $(".fold", card).ariaExpanded = String(open);
  if (open) await (loads.get(card) ?? load([card]));
}

export function focusOn(stop) {
  stop.focus({ preventScroll: true });
  const card = stop.closest(".file");
  (card ?? stop.closest("li")).scrollIntoView({ block: card ? "start" : "nearest" });
}

function showMarks() {
  for (const [card, entry] of entries) entry.classList.toggle("seen", Boolean($(".head :checked", card)));
  if ($("#seen-count")) $("#seen-count").textContent = $$(".file .head :checked").length;
}

on("click", ".file .fold", (button) => unfold(button.closest(".file"), button.ariaExpanded !== "true"));
on("click", ".file .retry", (button) => load([button.closest(".file")]));

on("click", ".file .whole", (button) => {
  const card = button.closest(".file");
  load([card], button.ariaPressed !== "true");
  unfold(card);
});

on("change", ".file .head input", async (box) => {
  const card = box.closest(".file");
  unfold(card, !box.checked);
  card.scrollIntoView({ block: "nearest" });
  const outcome = await act({ verb: box.checked ? "seen" : "unseen", name: card.dataset.path, basis: card.dataset.version });
  if (outcome.code) {
    box.checked = !box.checked;
    toast(`${outcome.message} ${outcome.fix}`);
  }
  showMarks();
});

on("click", "[data-reveals]", async (link, event) => {
  event.preventDefault();
  const card = cardOf(link.dataset.reveals);
  if (!card) return toast("That file is not in this diff.");
  card.hidden = false;
  focusOn($(".fold", card));
  await unfold(card);
  const line = link.closest(".thread")?.dataset.line;
  if (line) $(`.thread[data-line="${line}"]`, card)?.scrollIntoView({ block: "center" });
});

on("input", "#filter", (field) => {
  for (const [card, entry] of entries) {
    card.hidden = entry.hidden = !$(".fold", card).textContent.toLowerCase().includes(field.value.toLowerCase());
  }
  $("#no-match").hidden = cards.some((card) => !card.hidden);
});

for (const card of cards) {
  $(".lines", card).style.minHeight = `${Math.min(+card.dataset.rows + 3, MOST_ROWS_AT_FIRST) * ROW_HEIGHT}px`;
  observer.observe(card);
}
showMarks();
if (location.hash) document.getElementById(location.hash.slice(1))?.scrollIntoView();
