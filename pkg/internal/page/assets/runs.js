// The Runs view: the list of runs, and one of them in time.

import { stepDetail } from "./detail.js";
import { h } from "./dom.js";
import { count, duration, runName, stamp, words } from "./format.js";
import { chevron, mark, marked, note, quiet, time, waiting } from "./parts.js";
import { link } from "./route.js";
import { chart, laneRow, legend, nodeRows, ruler, scaleOf, track } from "./timeline.js";

// shownRun is the one that the place names, and else the newest.
export const shownRun = (state) => state.params.get("id") || state.data.runs?.[0]?.run;

export function runsView(state) {
  const { runs, run, now } = state.data;
  if (!runs) return waiting(state.data["runs/fault"]);
  if (!runs.length) return note("No run yet. ", h("code", {}, "hkmaster orch run NAME"), " starts one, and it appears here.");
  return [
    h("nav.run-list", { "aria-label": "Runs" }, runs.map((listed) => listedRun(listed, shownRun(state), now))),
    h("article", { key: shownRun(state) }, run ? wholeRun(run, state) : waiting(state.data["run/fault"])),
  ];
}

function listedRun(run, shown, now) {
  return h("a", { key: run.run, href: link("runs", { id: run.run }), "aria-current": run.run === shown && "true" },
    mark(run.status), h("span.name", {}, runName(run)), quiet(run.run),
    h("small", {}, time(run.started, now), ` · ${duration(run.seconds)}`, run.automatic && " · automatic"));
}

function wholeRun(run, state) {
  const { timeline } = run;
  const scale = scaleOf(timeline, run.status === "running");
  const steps = timeline.steps.map((row, i) => ({ ...row, key: `step ${run.run} ${i}`, detail: state.data[`step/${i}`] ?? {} }));
  return [
    heading(run, steps),
    timeline.nodes.length > 0 && chart("nodes", scale,
      ruler("By node", scale), nodeRows(timeline, scale, run.status === "running"),
      timeline.more_nodes && note(`And ${count(timeline.more_nodes, "more minion")}. Those that failed or are at work are drawn first.`)),
    steps.length > 0 && [chart("steps", scale, ruler("Steps", scale), steps.map((step) => stepRow(step, scale, state))), legend(timeline)],
  ];
}

function heading(run, steps) {
  const having = (...statuses) => steps.filter((step) => statuses.includes(step.status));
  const changed = steps.reduce((sum, step) => sum + (step.detail.changed ?? 0), 0);
  const summary = [
    `Run ${run.run}`, run.automatic && "automatic", `started ${stamp(run.started)}`,
    run.status === "running" ? `${steps.length - having("running", "pending").length} of ${count(steps.length, "step")} done` : count(steps.length, "step"),
    run.status !== "running" && `${changed} ${run.test ? "would change" : "changed"}`,
  ];
  const outcome = run.status === "running" && run.cancelling ? "cancelling" : words(run.status);
  return h("section", { key: "heading" },
    h("div.heading", {}, h("h1", {}, runName(run)), h("span", { role: "status" }, marked(run.status, outcome)), quiet(duration(run.seconds))),
    h("p.summary", {}, summary.filter(Boolean).join(" · ")),
    run.status === "running" && h("p.now", {}, having("running").map((step) => [h("strong", {}, step.id), step.detail.comment && h("span", {}, step.detail.comment), " "])),
    run.error && h("p.problems", {}, run.error));
}

function stepRow(step, scale, state) {
  const open = state.isOpen(step.key, step.status === "failed");
  return h("div.step", { key: step.key, class: `${step.status} ${open ? "open" : ""}` },
    h("button.row", { "data-row": "step", "aria-expanded": String(open), onclick: () => state.setOpen(step.key, !open) },
      h("span.label", {},
        chevron(open), mark(step.status), h("span.name", { title: step.id }, step.id),
        step.detail.changed && h("span.changed", { title: count(step.detail.changed, "change") }, `±${step.detail.changed}`),
        step.critical && h("span.critical-mark", { role: "img", "aria-label": "on the critical path" })),
      h("span.took", {}, step.started && duration(step.end - step.start)),
      step.started ? track([step], scale) : h("span.track.idle", {}, step.status !== "pending" && [words(step.status), step.detail.comment].filter(Boolean).join(": "))),
    open && [(step.lanes ?? []).map((lane) => laneRow(step, lane, scale)), stepDetail(step)]);
}
