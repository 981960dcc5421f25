// Decisions, answers and replies, and the progress of a Land.

import * as drafts from "./drafts.js";
import { refresh } from "./live.js";
import { $, $$, element, getJson, on, shown, submit, toast } from "./server.js";

const SLOW = {
  prove: "Proving",
  land: "Landing",
  undo: "Taking back",
  resume: "Finishing the Land",
  abort: "Aborting the Land",
};
const TONES = { pass: "good", fail: "bad", error: "bad", running: "accent" };

const dialog = $("#confirm");
const reason = $("textarea", dialog);
let pending;

on("click", "button[data-verb]", (button) => {
  const { verb, title, explanation, asks, name, basis } = button.dataset;
  pending = { verb, name, basis, ...shown() };
  $("h2", dialog).textContent = title;
  $(".explanation", dialog).textContent = explanation;
  $(".caution", dialog).textContent = verb === "accept" ? cautions().join(" ") : "";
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

function cautions() {
  const counts = {
    "Things that need your attention": $$("#verdict .attention .pill").length,
    "Comments that you have not sent": drafts.names("comment ").length,
    "Files not marked as seen": $(".file :checked") ? $$(".file input:not(:checked)").length : 0,
  };
  return Object.entries(counts).flatMap(([what, count]) => (count ? [`${what}: ${count}.`] : []));
}

on("submit", "#confirm form", async (form, event) => {
  event.preventDefault();
  const outcome = await submit(form, { ...pending, text: reason.value });
  if (outcome.code === "stale-snapshot") return showWhatChanged();
  if (outcome.code && outcome.code !== "stale-page") return;
  dialog.close();
  if (!outcome.code) drafts.forget(reason.dataset.draft);
  if (pending.verb in SLOW && !outcome.code) return followActivity(true);
  await refresh();
  if (outcome.code) showActivity({ steps: {}, outcome });
  else toast(outcome.message);
});

function showWhatChanged() {
  const { snapshot, base } = shown().shown;
  location.assign(`change?id=${shown().change}&since=${snapshot}.${base}&refused#code`);
}

on("submit", "form.writing", async (form, event) => {
  event.preventDefault();
  const field = $("textarea", form);
  const outcome = await submit(form, { verb: form.dataset.verb, number: +form.dataset.number, text: field.value });
  if (outcome.code) return;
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

// A Land goes on without its page, so each page looks for one. Its end is shown until it is dismissed.
export async function followActivity(isOurs = false) {
  let activity = await getJson("activity");
  const isOver = activity?.outcome && !isOurs;
  if (!activity || (isOver && (activity.change !== shown().change || isDismissed(activity)))) return;
  showActivity(activity, isOurs);
  while (activity && !activity.outcome) {
    await new Promise((wake) => setTimeout(wake, 300));
    activity = await getJson("activity");
    if (activity) showActivity(activity, false);
  }
  if (!activity || isOver) return;
  if (activity.outcome.code === "stale-snapshot" && activity.change === shown().change) {
    dismiss(activity);
    showWhatChanged();
  } else if ($("#inbox, #bar")) await refresh();
}

const nameOf = (activity) => `${location.pathname.split("/")[1]} ${activity.number}`;
const isDismissed = (activity) => sessionStorage.getItem("dismissed") === nameOf(activity);
const dismiss = (activity) => sessionStorage.setItem("dismissed", nameOf(activity));

function showActivity(activity, takesFocus = true) {
  const { verb, change, steps, outcome } = activity;
  const panel = $("#activity");
  const title = element("p", "title", outcome?.message ?? `${SLOW[verb]} ${change}`);
  const lines = Object.values(steps).map(({ label, detail, status }) => {
    const pill = status ? element("span", `pill ${TONES[status] ?? ""}`, status) : "";
    return element("li", "", pill, ` ${label} `, element("span", "soft", detail));
  });
  panel.replaceChildren(title, element("ul", "", ...lines));
  if (outcome) {
    title.role = "alert";
    const close = element("button", "small", "Dismiss");
    close.addEventListener("click", () => {
      if (activity.number) dismiss(activity);
      panel.hidden = true;
    });
    panel.append(...outcome.details.map((detail) => element("pre", "", detail)), element("p", "", outcome.fix), close);
  } else {
    title.prepend(element("span", "spinner"));
  }
  panel.className = `card ${outcome ? (outcome.code ? "bad" : "good") : "accent"}`;
  panel.ariaBusy = outcome ? null : "true";
  panel.hidden = false;
  if (takesFocus) panel.focus();
}
