// The API's answers as tables.

import { html, svg } from "./dom.js";

export const PARAMETERS = [
  "hansen_d", "hansen_p", "hansen_h", "permittivity", "donor_number", "acceptor_number",
  "kt_alpha", "kt_beta", "kt_pi",
];
const UNASSESSED = ["Unassessed", "Nothing is on record for these. They may be highly toxic."];
const RECORDS = { none: "no hazard record", partial: "partial record", complete: "complete record" };
const HAZARD_KINDS = { 2: "physical", 3: "health", 4: "environment" };

const percent = (share) => `${Math.round(100 * share)}%`;
const badge = (kind, text) => html("span", { class: `badge ${kind}` }, text);

function drawing({ smiles, name }) {
  const src = `api/structure?${new URLSearchParams({ smiles })}`;
  return html("img", { src, alt: `Structure of ${name}`, loading: "lazy", width: 84, height: 62 });
}

/** Which parameters make up the distance, and which were measured. */
function parameterTable({ properties, shares }, about) {
  const row = (id) => {
    const { value, sd, origin, in_domain } = properties[id];
    const decimals = Math.max(0, 1 - Math.floor(Math.log10(sd)));
    return html("tr", { class: origin },
      html("th", { scope: "row", title: about[id].name }, about[id].symbol),
      html("td", {}, `${value.toFixed(decimals)} ± ${sd.toFixed(decimals)}`),
      html("td", {}, in_domain === false ? "extrapolated" : origin),
      html("td", {}, shares?.[id] > 0 && `${percent(shares[id])} of distance²`));
  };
  const known = PARAMETERS.filter((id) => properties[id]);
  const measured = known.filter((id) => properties[id].origin === "measured").length;
  return html("details", {}, html("summary", {}, `${measured} of 9 measured`), html("table", {}, known.map(row)));
}

function identity(compound, about) {
  const text = html("div", {}, html("strong", {}, compound.name), " ", html("small", {}, compound.cas), parameterTable(compound, about));
  return html("div", { class: "compound" }, drawing(compound), text);
}

function hazards({ hazards, analogue, reasons = [] }) {
  if (reasons.length) return reasons.map((reason) => badge("severe", reason));
  const worst = Math.min(...Object.values(hazards.gsk));
  return [
    badge(`record ${hazards.record}`, RECORDS[hazards.record]),
    hazards.record === "partial" && hazards.health_unknown && badge("none", "health hazards unknown"),
    analogue && badge("severe", `like ${analogue.name}: ${analogue.reason}`),
    hazards.h_codes.map((code) => badge(HAZARD_KINDS[code[1]] ?? "", code)),
    hazards.chem21 && badge(hazards.chem21.rank, `CHEM21 ${hazards.chem21.rank.replace("_", " ")}`),
    Number.isFinite(worst) && badge("", `GSK worst ${worst}/10`),
    hazards.listings.map((listing) => badge("", listing)),
  ];
}

function celsius(point) {
  if (!point || point.in_domain === false) return "?";
  return `${point.origin === "measured" ? "" : "~"}${Math.round(point.value - 273.15)}`;
}

/** The distance and one standard deviation either side, on a scale that all lists share. */
function errorBar({ distance, distance_sd }, longest) {
  const x = (value) => 4 + (112 * Math.min(Math.max(value, 0), longest)) / (longest || 1);
  return [
    html("span", { class: "number" }, `${distance.toFixed(2)} ± ${distance_sd.toFixed(2)}`),
    svg("svg", { class: "error-bar", viewBox: "0 0 120 12", "aria-hidden": "true" },
      svg("line", { class: "axis", x1: 4, x2: 116, y1: 6, y2: 6 }),
      svg("line", { x1: x(distance - distance_sd), x2: x(distance + distance_sd), y1: 6, y2: 6 }),
      svg("circle", { cx: x(distance), cy: 6, r: 3.5 })),
  ];
}

/** `columns` maps each heading to the function that fills its cell from an entry and its index. */
function section(id, [title, note], entries, columns) {
  const head = html("tr", {}, Object.keys(columns).map((heading) => html("th", { scope: "col" }, heading)));
  const row = (entry, index) => html("tr", {},
    Object.entries(columns).map(([heading, fill]) => html("td", { "data-heading": heading }, fill(entry, index))));
  const table = html("table", { class: "list" }, html("thead", {}, head), html("tbody", {}, entries.map(row)));
  return html("section", { id }, html("h2", {}, title, note && html("small", {}, note)),
    entries.length ? table : html("p", {}, "None passes these limits."));
}

export function renderResults(answer, about) {
  const ranked = ["candidates", "unassessed", "dropped", "pairs", "triples"].flatMap((list) => answer[list] ?? []);
  const longest = Math.max(...ranked.map((entry) => entry.distance + entry.distance_sd));
  const Solvent = (compound) => identity(compound, about);
  const Distance = (entry) => errorBar(entry, longest);
  const rank = { "#": (_, index) => index + 1 };
  const rest = {
    "bp / fp, °C": ({ properties }) => `${celsius(properties.boiling_point_k)} / ${celsius(properties.flash_point_k)}`,
    Hazards: hazards,
  };
  const offers = (columns) => [
    section("candidates", ["Candidates", "Closest first. Free of the hazards that you dropped, as far as their records go."], answer.candidates, columns),
    section("unassessed", UNASSESSED, answer.unassessed, columns),
  ];
  const notes = html("ul", { id: "notes" },
    [...answer.notes, `Data: ${answer.data.join("; ")}. ~ marks a predicted temperature.`].map((note) => html("li", {}, note)));

  if (answer.sphere) {
    const placing = { Solvent, RED: ({ red }) => red.toFixed(2), Inside: ({ probability }) => percent(probability) };
    const Result = ({ good, misfit }) => [good ? "good " : "bad ", misfit && badge("severe", "misfit")];
    return [notes, ...offers({ ...rank, ...placing, ...rest }), section("tested", ["Tested"], answer.tested, { ...placing, Result })];
  }
  const references = section("references", ["To replace"], answer.references, { Solvent, ...rest });
  if (answer.pairs) {
    const part = (compound) => html("div", { class: "part" },
      html("b", {}, percent(compound.fraction)), Solvent(compound), html("div", {}, hazards(compound)));
    const columns = { ...rank, Distance, "Solvents, by volume": ({ parts }) => parts.map(part) };
    return [references, notes, section("pairs", ["Blends of two"], answer.pairs, columns), section("triples", ["Blends of three"], answer.triples, columns)];
  }
  const odds = { "Odds of list": ({ top_probability }) => percent(top_probability) };
  return [
    references,
    ...offers({ ...rank, Solvent, Distance, ...odds, ...rest }),
    section("dropped", ["Close, but dropped"], answer.dropped, { Solvent, Distance, Why: hazards }),
    notes,
  ];
}
