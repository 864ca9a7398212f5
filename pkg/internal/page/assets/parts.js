// The small pieces that all views use.

import { h } from "./dom.js";
import { relative, stamp, words } from "./format.js";

const ring = "M8 2.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 0 0 0-11";

// Each status has a shape of its own, so that colour is never all that tells two apart.
const shapes = {
  succeeded: "M3 8.5l3.2 3.2L13 4.5",
  failed: "M4 4l8 8M12 4l-8 8",
  running: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  pending: ring,
  skipped: "M4 8h8",
  cancelled: `${ring}M4.2 11.8l7.6-7.6`,
  would_run: "M5 3.5v9l7.5-4.5z",
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.8v2.6M8 11.4v.1",
  closed: "M6 4l4 4-4 4",
  open: "M4 6l4 4 4-4",
};

// tone is failed for a job that timed out, was interrupted or was not answered.
export const tone = (status) => (Object.hasOwn(shapes, status) ? status : "failed");

const icon = (status, props) => h("svg.icon", { class: tone(status), viewBox: "0 0 16 16", ...props }, h("path", { d: shapes[tone(status)] }));

export const mark = (status) => icon(status, { role: "img", "aria-label": words(status) });

export const marked = (status, ...text) => h("span.marked", { class: tone(status) }, icon(status, { "aria-hidden": "true" }), h("span", {}, text));

export const chevron = (open) => icon(open ? "open" : "closed", { "aria-hidden": "true" });

export const time = (when, now) => h("time", { datetime: when, title: stamp(when) }, relative(when, now));

export const quiet = (...text) => h("span.quiet", {}, text);

export const note = (...text) => h("p.note", {}, text);

// waiting stands in for a part that has yet to come.
export const waiting = (fault) => note(fault ? `Nothing to show: ${fault.message}.` : "Asking the master…");

export const roles = (names = []) => h("span.roles", {}, names.map((name) => [h("span.role", {}, name), " "]));

export const table = (name, titles, rows) =>
  h("table", { class: name }, h("thead", {}, h("tr", {}, titles.map((title) => h("th", { scope: "col" }, title)))), h("tbody", {}, rows));

// cell carries its column's title, which a narrow screen shows beside it.
export const cell = (title, ...content) => h("td", { "data-title": title }, content);
