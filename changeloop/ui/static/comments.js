// Choosing lines, writing a comment on them, and showing each thread and draft at its place in the diff.

import * as drafts from "./drafts.js";
import { cardOf, cards, unfold } from "./files.js";
import { refresh } from "./live.js";
import { $, $$, on, shown, submit, toast } from "./server.js";

const ROWS = ".diff > :is(.add, .del, .same)";

const sideOf = (row) => (row.matches(".del") ? "old" : "new");
const numberOf = (row) => +$("i", row).textContent;
const rowAt = (card, side, line) => $$(ROWS, card).find((row) => sideOf(row) === side && numberOf(row) === line);

let anchor = null;
let chosen = [];
let isDragging = false;

function choose(row, extend) {
  const rows = $$(ROWS, row.closest(".file"));
  if (!extend || !rows.includes(anchor)) anchor = row;
  const ends = [rows.indexOf(anchor), rows.indexOf(row)];
  for (const each of chosen) each.classList.remove("chosen");
  chosen = rows.slice(Math.min(...ends), Math.max(...ends) + 1);
  for (const each of chosen) each.classList.add("chosen");
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

export function moveByLine(card, step, extend) {
  const rows = $$(ROWS, card);
  const row = rows[rows.indexOf(document.activeElement) + step];
  if (row) choose(row, extend);
}

// A range with both removed and present lines is a comment on the present ones.
export function commentOnChosen(card) {
  if (!$("#files[data-commentable]")) return;
  if (!card.contains(chosen[0])) return toast("Choose a line first: click its number, or use the arrow keys.");
  const side = chosen.every((row) => sideOf(row) === "old") ? "old" : "new";
  if (side === "old" && $("#files[data-partial]")) return toast("To comment on removed lines, show the whole change.");
  const lines = chosen.filter((row) => sideOf(row) === side).map(numberOf);
  const { snapshot, base } = shown().shown;
  const name = ["comment", card.dataset.path, card.dataset.oldPath, side, lines[0], lines.at(-1), snapshot, base].join(" ");
  for (const field of $$(".editor textarea")) if (!field.value) field.form.remove();
  $("textarea", editorFor(name)).focus();
}

function placeOf(draft) {
  const [, path, oldPath, side, line, end, snapshot, base] = draft.split(" ");
  return { path, name: side === "old" ? oldPath : path, side, line: +line, end_line: +end, shown: { snapshot, base } };
}

// A draft keeps the snapshot that it was written on. Once it is sent, the comment follows its lines from there.
function editorFor(draft) {
  const { path, side, line, end_line: end, shown: then } = placeOf(draft);
  const form = $$(".editor").find((each) => each.dataset.name === draft) ?? $("#editor").content.firstElementChild.cloneNode(true);
  const isCurrent = then.snapshot === shown().shown.snapshot;
  const lines = `${side === "old" ? "removed " : ""}${end > line ? `lines ${line}–${end}` : `line ${line}`}`;
  $("label span", form).textContent = `Comment on ${lines}${isCurrent ? "" : ` of ${path}, as it was when you began this`}`;
  form.dataset.name = $("textarea", form).dataset.draft = draft;
  drafts.restore(form);
  if (form.isConnected) return form;
  const card = cardOf(path);
  const isInSight = isCurrent && (side === "new" || !$("#files[data-partial]"));
  if (card) put(form, card, isInSight && rowAt(card, side, end));
  else $("#files .cards").prepend(form);
  return form;
}

function put(box, card, row) {
  if (!row) return $(".lines", card).prepend(box);
  while (row.nextElementSibling?.matches(".thread:not(.editor)")) row = row.nextElementSibling;
  row.after(box);
}

// A reply that is being typed keeps the focus, or its next letters would be taken for the page's keys.
function showThreads(card) {
  const typing = card.contains(document.activeElement) && document.activeElement.dataset.draft;
  for (const old of $$(".thread:not(.editor)", card)) old.remove();
  for (const thread of $$("#conversation .thread").filter((each) => each.dataset.path === card.dataset.path)) {
    const copy = thread.cloneNode(true);
    const removed = !$("#files[data-partial]") && rowAt(card, "old", +thread.dataset.oldLine);
    const row = removed || rowAt(card, "new", +thread.dataset.line);
    if (removed || (row && !("outdated" in thread.dataset))) $(".quote", copy)?.remove();
    drafts.restore(copy);
    put(copy, card, row);
    if (typing && $("textarea", copy)?.dataset.draft === typing) $("textarea", copy).focus();
  }
}

on("loaded", ".file", (card) => {
  showThreads(card);
  if (!$("#files[data-commentable]")) return;
  for (const draft of drafts.names(`comment ${card.dataset.path} `)) editorFor(draft);
});

document.addEventListener("refreshed", () => {
  for (const card of cards) if ($(".diff", card)) showThreads(card);
});

on("mousedown", "#files[data-commentable] .diff > :not(.hunk) > :is(i, b)", (gutter, event) => {
  if (event.button) return;
  event.preventDefault();
  isDragging = true;
  choose(gutter.parentElement, event.shiftKey);
});

on("mouseover", ROWS, (row) => {
  if (isDragging && row.parentElement === anchor.parentElement) choose(row, true);
});

document.addEventListener("mouseup", () => {
  if (isDragging) commentOnChosen(anchor.closest(".file"));
  isDragging = false;
});

export function leave(form, { keepDraft }) {
  const row = chosen.at(-1);
  if (!keepDraft) drafts.forget(form.dataset.name);
  if (!drafts.read(form.dataset.name)) form.remove();
  if (row?.isConnected) choose(row, false);
}

on("click", "[data-discards]", (button) => leave(button.form, { keepDraft: false }));

on("submit", ".editor", async (form, event) => {
  event.preventDefault();
  const outcome = await submit(form, { verb: "comment", ...placeOf(form.dataset.name), text: $("textarea", form).value });
  if (outcome.code) return;
  leave(form, { keepDraft: false });
  await refresh();
  toast(outcome.message);
});

// No draft may hide in a folded file, or in one that has left the diff.
if ($("#files[data-commentable]")) {
  for (const draft of drafts.names("comment ")) {
    const card = cardOf(placeOf(draft).path);
    if (card) unfold(card);
    else editorFor(draft);
  }
}
