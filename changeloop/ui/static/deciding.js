// Decisions, answers and replies.

import { SLOW, clearOutcome, followActivity, showActivity } from "./activity.js";
import * as drafts from "./drafts.js";
import { refresh, refreshAfresh, showWhatChanged } from "./live.js";
import { $, $$, element, on, shown, submit, toast } from "./server.js";

const ENDS_A_REVIEW = ["accept", "reject", "land"];

const dialog = $("#confirm");
const reason = $("textarea", dialog);
let pending;

on("click", "button[data-verb]", (button) => {
  const { verb, title, explanation, asks, name, basis } = button.dataset;
  pending = { verb, name, basis, ...shown() };
  $("h2", dialog).textContent = title;
  $(".explanation", dialog).textContent = explanation;
  $(".caution", dialog).replaceChildren(...cautions(verb).map((item) => element("li", "", item)));
  $(".error", dialog).textContent = "";
  $("label", dialog).hidden = !asks;
  $("label span", dialog).textContent = asks;
  $(".primary", dialog).textContent = button.textContent;
  reason.required = Boolean(asks);
  reason.dataset.draft = `${verb} ${name}`;
  drafts.restore(dialog);
  dialog.showModal();
  (asks ? reason : $(".primary", dialog)).focus();
});

function cautions(verb) {
  const items = verb === "accept" ? $$("#verdict .attention .pill + p").map((item) => item.firstChild.textContent) : [];
  const unsent = drafts.names("comment ").length;
  const unseen = $(".file :checked") ? $$(".file input:not(:checked)").length : 0;
  if (unsent && ENDS_A_REVIEW.includes(verb)) items.push(`Comments that you have not sent: ${unsent}.`);
  if (unseen && verb === "accept") items.push(`Files not marked as seen: ${unseen}.`);
  return items;
}

on("submit", "#confirm form", async (form, event) => {
  event.preventDefault();
  const [asked, draft] = [pending, reason.dataset.draft]; // the dialog may be opened for another meanwhile
  const outcome = await submit(form, { ...asked, text: reason.value });
  if (outcome.code === "stale-snapshot") return showWhatChanged();
  if (outcome.code && outcome.code !== "stale-page") {
    if (!dialog.open) showActivity({ steps: {}, outcome: { details: [], ...outcome } });
    return;
  }
  if (pending === asked) dialog.close();
  clearOutcome();
  if (outcome.code) {
    await refreshAfresh();
    return showActivity({ steps: {}, outcome });
  }
  drafts.forget(draft);
  if (asked.verb in SLOW) return followActivity(true);
  await refresh();
  toast(outcome.message);
});

on("submit", "form.writing", async (form, event) => {
  event.preventDefault();
  const field = $("textarea", form);
  const outcome = await submit(form, { verb: form.dataset.verb, number: +form.dataset.number, text: field.value });
  if (outcome.code === "stale-snapshot") return showWhatChanged();
  if (outcome.code) return;
  clearOutcome();
  drafts.forget(field.dataset.draft);
  await refresh();
  toast(outcome.message);
});

on("click", "[data-fills]", (option) => {
  const field = $("textarea", option.closest(".thread"));
  field.value = option.textContent;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.focus();
});
