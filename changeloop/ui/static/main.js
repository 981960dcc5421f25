// Starts the page, and handles the keyboard.

import { watch } from "./live.js"; // first, since it notes the page as it was served
import { followActivity } from "./activity.js";
import { commentOnChosen, leave, moveByLine } from "./comments.js";
import "./deciding.js";
import * as drafts from "./drafts.js";
import { focusOn } from "./files.js";
import { $, $$, on } from "./server.js";

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());

function moveByStop(step) {
  const stops = $$("[data-stop]").filter((stop) => stop.offsetParent);
  const current = document.activeElement.closest(".file, .change");
  const place = stops.findIndex((stop) => current?.contains(stop));
  const firstInSight = stops.find((stop) => stop.getBoundingClientRect().top > 0);
  const next = place < 0 ? firstInSight : stops[place + step];
  if (next) focusOn(next);
}

function whileTyping(event, field) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form?.requestSubmit();
  if (event.key !== "Escape" || field.closest("dialog")) return;
  field.blur();
  if (field.closest(".editor")) leave(field.form, { keepDraft: true });
}

// Says whether the key meant something.
function press({ key, shiftKey, target }) {
  const card = target.closest(".file");
  const control = $$("[data-key]").find((each) => each.dataset.key === key);
  if (key === "j" || key === "k") moveByStop(key === "j" ? 1 : -1);
  else if (card && (key === "ArrowDown" || key === "ArrowUp")) moveByLine(card, key === "ArrowDown" ? 1 : -1, shiftKey);
  else if (card && (key === "c" || (key === "Enter" && target.matches(".chosen")))) commentOnChosen(card);
  else if (card && key === "v") {
    $(".fold", card).focus();
    $(".head input", card)?.click();
    if ($(".head :checked", card)) moveByStop(1);
  } else if (control?.matches("input")) control.focus();
  else if (control) control.click();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea, input[type=search]")) return whileTyping(event, event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (press(event)) event.preventDefault();
});

drafts.restore(document);
followActivity();
if ($("#inbox, #bar")) watch();
