// The form, the address bar and the API, kept in step.

import { html } from "./dom.js";
import { drawMap } from "./map.js";
import { PARAMETERS, renderResults } from "./results.js";

const FORMATS = { CSV: "csv", JSON: "json", Excel: "xlsx", LaTeX: "latex" };
const TYPING_PAUSE_MS = 200;

const [form, preset, sliders, search, status, lists] =
  ["query", "preset", "sliders", "search", "status", "lists"].map((id) => document.getElementById(id));
const overview = await (await fetch("api/overview")).json();
let pending, timer;

/** The form as the API's parameters, less those at their defaults. */
function parameters() {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    const field = form.elements[name];
    if (name === "mode" || value === (field.options?.[0].value ?? (name === "top" ? "10" : ""))) continue;
    const values = field.tagName === "TEXTAREA" ? value.split("\n") : [value];
    for (const line of values.map((line) => line.trim()).filter(Boolean)) query.append(name, line);
  }
  if (!preset.matches(":disabled") && preset.value !== "r2") {
    const own = [...sliders.querySelectorAll("input")].map((input) => `${input.id}=${input.value}`);
    query.set("weights", preset.value === "custom" ? own.join(",") : preset.value);
  }
  return query;
}

function restore(query) {
  for (const name of new Set(query.keys())) {
    const field = form.elements.namedItem(name);
    if (field?.type === "checkbox") field.checked = query.get(name) === "true";
    else if (field) field.value = query.getAll(name).join("\n");
    if (field?.closest?.("details")) field.closest("details").open = true;
  }
  const weights = query.get("weights") ?? "r2";
  preset.value = weights.includes("=") ? "custom" : weights;
  if (preset.value === "custom") {
    const own = Object.fromEntries(weights.split(",").map((pair) => pair.split("=")));
    for (const input of sliders.querySelectorAll("input")) input.value = own[input.id] ?? 0;
  }
}

function showFieldsFor(mode) {
  for (const group of form.querySelectorAll("[data-modes]")) {
    group.hidden = group.disabled = !group.dataset.modes.includes(mode);
  }
  preset.disabled = form.elements.metric.value === "hansen";
  sliders.hidden = preset.disabled || preset.value !== "custom";
}

/** Shows an answer, or else a message alone: an old table must not pass for the new query's. */
function show(message, answer, address) {
  status.textContent = message;
  lists.replaceChildren(...(answer ? renderResults(answer, overview.properties) : []));
  lists.setAttribute("aria-busy", "false");
  const link = ([label, format]) => html("a", { href: `${address}&format=${format}`, download: "" }, label);
  document.getElementById("downloads").replaceChildren(...(answer ? Object.entries(FORMATS).map(link) : []));
  drawMap(document.getElementById("map"), overview.solvents, answer);
}

async function update() {
  const mode = form.elements.mode.value;
  showFieldsFor(mode);
  const query = parameters();
  history.replaceState(null, "", `?mode=${mode}&${query}`);
  pending?.abort();
  status.className = "";
  if (mode === "sphere" ? !query.has("good") || !query.has("bad") : !query.has("reference")) {
    return show(mode === "sphere" ? "List two or more good solvents, and some bad ones." : "Name a solvent to replace.");
  }
  if (mode === "substitute") query.set("dropped", "true");
  const { signal } = (pending = new AbortController());
  lists.setAttribute("aria-busy", "true");
  try {
    const address = `api/${mode}?${query}`;
    const answer = await (await fetch(address, { signal })).json();
    if (answer.error) throw new Error(answer.error);
    show(answer.notice, answer, address);
  } catch (error) {
    if (signal.aborted) return;
    status.className = "error";
    show(error.message);
  }
}

async function suggest() {
  const text = search.value;
  const names = text.length < 2 ? [] : await (await fetch(`api/suggest?${new URLSearchParams({ text })}`)).json();
  if (text !== search.value) return;
  document.getElementById("suggestions").replaceChildren(...names.map((value) => html("option", { value })));
}

function addReference() {
  const { reference } = form.elements;
  reference.value = [reference.value.trim(), search.value.trim()].filter(Boolean).join("\n");
  search.value = "";
  update();
}

for (const id of PARAMETERS) {
  const { symbol, name } = overview.properties[id];
  const range = { id, type: "range", min: 0, max: 3, step: 0.1, value: 1, "aria-label": `Weight of ${name}` };
  sliders.append(html("label", { title: name }, symbol, html("input", range)));
}
form.addEventListener("input", (event) => {
  if (event.target === search) return suggest();
  clearTimeout(timer);
  timer = setTimeout(update, TYPING_PAUSE_MS);
});
form.addEventListener("submit", (event) => event.preventDefault());
search.addEventListener("keydown", (event) => event.key === "Enter" && addReference());
restore(new URLSearchParams(location.search));
update();
