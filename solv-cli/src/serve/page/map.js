// The solvents in the plane of Hansen's δP and δH.

import { html, svg } from "./dom.js";

const [SIZE, MARGIN] = [280, 30];

const hansen = ({ properties }) => ["hansen_d", "hansen_p", "hansen_h"].map((id) => properties[id]?.value);

export function drawMap(figure, solvents, answer = {}) {
  const { sphere, tested = [] } = answer;
  const groups = [
    ["unassessed", "unassessed", answer.unassessed ?? []],
    ["bad", "bad", tested.filter(({ good }) => !good)],
    ["candidate", answer.pairs ? "blend of two" : "candidate", answer.candidates ?? answer.pairs ?? []],
    ["reference", sphere ? "good" : "to replace", answer.references ?? tested.filter(({ good }) => good)],
  ].map(([kind, label, entries]) => [kind, label, entries.filter((entry) => hansen(entry).every(Number.isFinite))]);

  // One scale for both axes, so that a sphere's outline is a circle.
  const reach = Math.max(20, ...groups.flatMap(([, , entries]) => entries.flatMap((entry) => hansen(entry).slice(1))));
  const limit = 5 * Math.ceil((reach + 1) / 5);
  const unit = (SIZE - MARGIN - 8) / limit;
  const [x, y] = [(p) => MARGIN + unit * p, (h) => SIZE - MARGIN - unit * h];
  const dot = (kind, r, name, [, p, h]) => svg("circle", { class: kind, cx: x(p), cy: y(h), r }, svg("title", {}, name));
  const ticks = Array.from({ length: limit / 5 + 1 }, (_, index) => 5 * index).filter((t) => limit <= 30 || t % 10 === 0);
  const nameOf = (entry) => entry.name ?? entry.parts.map((part) => part.name).join(" + ");

  const plot = svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, role: "img", "aria-label": "The results by Hansen's polar and hydrogen-bonding parameters" },
    ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${x(tick)} ${y(0)}V${y(limit)}M${x(0)} ${y(tick)}H${x(limit)}` }),
      svg("text", { x: x(tick), y: y(0) + 12, "text-anchor": "middle" }, String(tick)),
      svg("text", { x: x(0) - 4, y: y(tick) + 3, "text-anchor": "end" }, String(tick)),
    ]),
    svg("text", { x: x(limit / 2), y: SIZE - 4, "text-anchor": "middle" }, "polarity δP"),
    svg("text", { transform: `translate(9 ${y(limit / 2)}) rotate(-90)`, "text-anchor": "middle" }, "hydrogen bonding δH"),
    sphere && svg("circle", { class: "sphere", cx: x(sphere.hansen_p), cy: y(sphere.hansen_h), r: unit * sphere.radius }),
    solvents.filter(({ hansen: [, p, h] }) => Math.max(p, h) <= limit).map(({ name, hansen }) => dot("other", 1.6, name, hansen)),
    groups.map(([kind, , entries]) => entries.map((entry, index) => {
      const [, p, h] = hansen(entry);
      const isRanked = kind === "candidate";
      const rank = svg("text", { class: "rank", x: x(p), y: y(h) + 2.8, "text-anchor": "middle" }, String(index + 1));
      return [dot(kind, isRanked ? 6.5 : 4.5, nameOf(entry), hansen(entry)), isRanked && rank];
    }).reverse()));
  const key = groups.filter(([, , entries]) => entries.length).map(([kind, label]) => html("span", { class: kind }, label));
  figure.replaceChildren(plot, html("figcaption", {}, key.reverse(), html("span", { class: "other" }, "other liquids")));
}
