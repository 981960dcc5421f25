// The progress of a proof, a Land or an undo, and how it ended.

import { refresh, refreshAfresh, showWhatChanged } from "./live.js";
import { $, element, getJson, shown } from "./server.js";

export const SLOW = {
  prove: "Proving",
  land: "Landing",
  undo: "Taking back",
  resume: "Finishing the Land",
  abort: "Aborting the Land",
};
const TONES = { pass: "good", fail: "bad", error: "bad", running: "accent" };
const CUT_OFF = {
  code: "lost",
  message: "cl ui has stopped, and this may not have ended.",
  details: [],
  fix: "Start it again: the inbox shows where the change stands.",
};

// The work goes on without its page, so each page looks for some. Its change's next page shows how it ended, once.
export async function followActivity(isOurs = false) {
  let activity = await getJson("activity");
  if (!activity) return;
  if (activity.outcome && !isOurs) {
    if (activity.change === shown().change && !isDismissed(activity)) {
      showActivity(activity, false);
      dismiss(activity);
    }
    return;
  }
  showActivity(activity, isOurs);
  while (!activity.outcome) {
    await new Promise((wake) => setTimeout(wake, 300));
    const later = await getJson("activity");
    if (!later) return showActivity({ ...activity, steps: {}, outcome: CUT_OFF }, false);
    if (JSON.stringify(later) !== JSON.stringify(activity)) showActivity(later, false);
    activity = later;
  }
  if (activity.outcome.code === "stale-snapshot" && activity.change === shown().change) {
    dismiss(activity);
    showWhatChanged();
  } else if (activity.outcome.code === "stale-page") await refreshAfresh();
  else if ($("#inbox, #bar")) await refresh();
}

// What an earlier act came to would pass for the outcome of a later one.
export function clearOutcome() {
  if (!$("#activity").ariaBusy) $("#activity").hidden = true;
  $("#refused")?.remove();
}

const nameOf = (activity) => `${location.pathname.split("/")[1]} ${activity.number}`;
const isDismissed = (activity) => sessionStorage.getItem("dismissed") === nameOf(activity);
const dismiss = (activity) => sessionStorage.setItem("dismissed", nameOf(activity));

export function showActivity(activity, takesFocus = true) {
  const { verb, change, steps, outcome } = activity;
  const panel = $("#activity");
  const title = element("p", "title", outcome?.message ?? `${SLOW[verb]} ${change}`);
  const lasting = Object.values(steps).filter((step) => step.status || !outcome);
  const lines = lasting.map(({ label, detail, status }) => {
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
  panel.dataset.change = change ?? "";
  panel.hidden = false;
  if (takesFocus) panel.focus();
}
