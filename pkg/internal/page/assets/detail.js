// What a step opens on: its error, its report, and each node's changes with their diffs.

import { h } from "./dom.js";
import { count, duration, words } from "./format.js";
import { mark, marked, quiet } from "./parts.js";

export function stepDetail({ status, detail, lanes = [] }) {
  const failed = status === "failed";
  const staged = lanes.filter((lane) => lane.spans[0].name);
  // A rolling step's own change for a node only repeats that node's lane and its line in the report.
  const own = detail.changes?.filter((change) => !staged.some((lane) => lane.minion === change.id));
  return h("div.detail", { key: "detail" },
    h("p", {}, h("code", {}, detail.function), " ", !failed && quiet(detail.comment)),
    failed && h("pre.error", {}, detail.comment),
    detail.report && h("pre.table", { key: "report" }, detail.report),
    // A report tells of the stages only once the step has ended.
    status !== "succeeded" && staged.map(stages),
    changes({ ...detail, changes: own }),
    (detail.jobs ?? []).map(job),
    detail.more_jobs && more(count(detail.more_jobs, "more job")));
}

const more = (what) => h("p.quiet", {}, `And ${what}: `, h("code", {}, "hkmaster orch show"), " has all.");

const stages = (lane) =>
  h("p", { key: lane.minion }, h("strong", {}, lane.minion), " ", quiet(lane.spans.map((span) => `${span.name} ${duration(span.end - span.start)}`).join(" · ")));

function job(j) {
  return h("section.job", { key: `${j.minion}/${j.part}` },
    h("h3", {}, mark(j.outcome), j.minion, quiet([j.part, words(j.outcome), j.states && count(j.states, "state")].filter(Boolean).join(" · "))),
    j.error && h("pre.error", {}, j.error),
    changes(j),
    fields(j.return));
}

function changes({ changes: list = [], more_changes: unsent, knock_on: knockOn }) {
  return [
    list.map((change) =>
      h("div.change", { key: `${change.function} ${change.id}` },
        h("p", {}, change.failed && [marked("failed", "failed"), " "], h("code", {}, change.function), " ", h("strong", {}, change.id), " ", !change.failed && quiet(change.comment)),
        change.failed && h("pre.error", {}, change.comment),
        fields(change.fields))),
    knockOn && h("p.quiet", {}, `${count(knockOn, "more state")} did not run as a result.`),
    unsent && more(count(unsent, "more change")),
  ];
}

export function fields(list = []) {
  const shown = list.filter((field) => field.text);
  return shown.length > 0 && h("dl.fields", {}, shown.map(({ key, text }) =>
    h("div", { key }, h("dt", {}, key), h("dd", {}, /(^|:)diff$/.test(key) ? diff(text) : text))));
}

function diff(text) {
  const kind = (line) => (/^(@@|--- |\+\+\+ )/.test(line) ? "quiet" : { "+": "added", "-": "removed" }[line[0]]);
  return h("pre.diff", {}, text.trimEnd().split("\n").map((line) => h("span", { class: kind(line) }, `${line}\n`)));
}
