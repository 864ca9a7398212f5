// Bars on a shared scale. The server has laid them out in seconds, and has marked the critical path.

import { h } from "./dom.js";
import { duration, rough, words } from "./format.js";
import { mark, tone } from "./parts.js";

const intervals = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const mostTicks = 8;
// A step's id may be cut short to this. A stage's name is whole or absent.
const leastLetters = 9;

// The stages in which a node is out of service stand out from those that lead there and back.
const away = new Set(["stop", "packages", "pre_reboot", "reboot", "states", "post_reboot", "health"]);

// scaleOf gives a running run room up to the next tick, so that its bars grow and the rest stand still.
export function scaleOf({ seconds, pauses = [] }, running) {
  const least = Math.max(seconds, running ? 5 : 0.01);
  const every = intervals.find((interval) => least / interval < mostTicks) ?? least / mostTicks;
  const length = running ? (Math.floor(least / every) + 1) * every : least;
  return { every, length, pauses, percent: (at) => `${((100 * at) / length).toFixed(3)}%` };
}

export const chart = (name, scale, ...rows) => h("section.chart", { key: name, class: `of-${name}`, style: `--every:${scale.percent(scale.every)}` }, rows);

function tickName(seconds) {
  if (seconds < 60) return `${+seconds.toFixed(2)}s`;
  return duration(seconds).replace(/ 00.$/, "");
}

export function ruler(title, scale) {
  const ticks = [];
  for (let n = 0; n * scale.every < scale.length * 0.95; n++) ticks.push(n * scale.every);
  return h("div.row.ruler", {},
    h("h2.label", {}, title), h("span.took", {}),
    h("span.track", { "aria-hidden": "true" }, ticks.map((at) => h("span.tick", { style: `left:${scale.percent(at)}` }, tickName(at)))));
}

// track takes bars, which may have a name to show, and a step's id for their tooltip.
export function track(bars, scale) {
  return h("span.track", {},
    bars.map((bar) =>
      h("span.span", {
        class: [tone(bar.status), bar.critical && "critical", away.has(bar.name) && "away", bar.name === "reboot" && "reboot"].filter(Boolean).join(" "),
        style: `left:${scale.percent(bar.start)};width:${scale.percent(bar.end - bar.start)};--letters:${bar.name?.length ?? leastLetters}`,
        title: [bar.step ?? bar.id, bar.name, words(bar.status), duration(bar.end - bar.start)].filter(Boolean).join(" · "),
      }, h("span", {}, bar.name ?? bar.step))),
    scale.pauses.map((pause) => h("span.pause", { style: `left:${scale.percent(pause.at)}` })));
}

const barsOf = (step, lane) => lane.spans.map((span) => ({ ...span, step: step.id, critical: lane.critical }));

// layers parts bars that overlap, as those of parallel steps do.
function layers(bars) {
  const all = [];
  for (const bar of bars.toSorted((a, b) => a.start - b.start)) {
    const free = all.find((layer) => layer.at(-1).end <= bar.start);
    if (free) free.push(bar);
    else all.push([bar]);
  }
  return all;
}

// busy is the time in which any of the bars runs.
function busy(bars) {
  let [total, reached] = [0, 0];
  for (const { start, end } of bars.toSorted((a, b) => a.start - b.start)) {
    total += Math.max(end - Math.max(start, reached), 0);
    reached = Math.max(reached, end);
  }
  return total;
}

// standingOf is what a minion is doing, else how it failed, else that its turn is over. A running run may have more for any other.
function standingOf(bars, running) {
  const telling = bars.findLast((bar) => bar.status === "running") ?? bars.find((bar) => bar.status !== "succeeded");
  if (telling) return { status: telling.status, text: telling.name ?? telling.step };
  if (bars.some((bar) => away.has(bar.name))) return { status: "succeeded", text: "done" };
  return running ? {} : { status: "succeeded" };
}

// nodeRows shows all that each minion did.
export function nodeRows({ nodes, steps }, scale, running) {
  return nodes.map((id) => {
    const bars = steps.flatMap((step) => (step.lanes ?? []).filter((lane) => lane.minion === id).flatMap((lane) => barsOf(step, lane)));
    const { status, text } = standingOf(bars, running);
    return h("div.row", { key: id },
      h("span.label", {}, status ? mark(status) : h("span.icon", {}), h("span.name.minion", { title: id }, id), h("span.doing", {}, text)),
      h("span.took", {}, duration(busy(bars))),
      layers(bars).map((layer) => track(layer, scale)));
  });
}

export function laneRow(step, lane, scale) {
  return h("div.row.lane", { key: lane.minion },
    h("span.label", {}, mark(lane.status), h("span.name", { title: lane.minion }, lane.minion),
      lane.critical && h("span.critical-mark", { role: "img", "aria-label": "on the critical path" })),
    h("span.took", {}, duration(lane.end - lane.start)),
    track(lane.spans.map((span) => ({ ...span, critical: lane.critical })), scale));
}

export function legend({ steps, pauses = [] }) {
  const stages = steps.flatMap((step) => step.lanes ?? []).flatMap((lane) => lane.spans.map((span) => span.name));
  const sample = (classes, ...text) => h("span", {}, h("span.span", { class: classes }), text);
  return h("p.legend", {},
    sample("critical", h("span.critical-mark", {}), "critical path"), sample("", "off that path"),
    stages.some((name) => away.has(name)) && sample("critical away", "out of service"),
    stages.includes("reboot") && sample("reboot", "reboot"),
    sample("critical running", "running"), sample("failed", "failed"),
    pauses.map((pause) => h("span", {}, h("span.pause", {}), `nothing ran for ${rough(pause.seconds)}`)));
}
