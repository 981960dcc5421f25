// Talking to `cl ui`, and the few helpers that every module needs. Text only ever enters the page as text.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

const LOST = { code: "lost", message: "cl ui does not answer.", fix: "Start it again, and open the new link." };

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Gives the response, or null if the server has gone or no longer knows this browser.
export async function get(address) {
  const response = await fetch(address).catch(() => null);
  const isLost = !response || response.status === 403;
  $("#offline").hidden = !isLost;
  return isLost ? null : response;
}

export async function getPage(address) {
  const response = await get(address);
  return response?.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
}

export async function getJson(address) {
  const response = await get(address);
  return response?.ok ? response.json() : null;
}

// The change and the snapshot that this page shows.
export function shown(page = document) {
  const { change = "", snapshot = "", base = "", terms = "" } = $("#bar", page)?.dataset ?? {};
  return { change, shown: { snapshot, base, terms } };
}

export function snapshotOf(page = document) {
  const { snapshot, base } = shown(page).shown;
  return `${snapshot}.${base}`;
}

// Gives the outcome, which has a `code` if it is a refusal.
export async function act(fields) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" } };
  try {
    return await (await fetch("act", { ...request, body: JSON.stringify({ ...shown(), ...fields }) })).json();
  } catch {
    return LOST;
  }
}

// Sends a form's act, once, and shows a refusal in the form.
export async function submit(form, fields) {
  if (form.ariaBusy) return { code: "busy" };
  form.ariaBusy = "true";
  const outcome = await act(fields);
  form.ariaBusy = null;
  $(".error", form).textContent = outcome.code ? [outcome.message, ...(outcome.details ?? []), outcome.fix].join(" ") : "";
  return outcome;
}

let toastTimer;

export function toast(text) {
  $("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), 5000);
}

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}
