// What has been typed and not sent. The browser keeps it, so it survives a reload.

import { $$, on, shown } from "./server.js";

const prefix = `${document.body.dataset.project} ${shown().change} `;

export const read = (name) => localStorage.getItem(prefix + name) ?? "";
export const forget = (name) => localStorage.removeItem(prefix + name);

export function names(start) {
  const own = Object.keys(localStorage).filter((key) => key.startsWith(prefix + start));
  return own.map((key) => key.slice(prefix.length));
}

export function restore(within) {
  for (const field of $$("[data-draft]", within)) field.value = read(field.dataset.draft);
}

on("input", "[data-draft]", (field) => {
  if (field.value) localStorage.setItem(prefix + field.dataset.draft, field.value);
  else forget(field.dataset.draft);
});
