// What surrounds every view: the tabs, and whether what is shown is current.

import { h } from "./dom.js";
import { runName, stamp } from "./format.js";
import { marked } from "./parts.js";
import { link } from "./route.js";

const tabs = { cluster: "Cluster", runs: "Runs", minions: "Minions" };

function trouble({ serverLost, data }) {
  const fault = data["runs/fault"];
  if (serverLost === "refused") return ["This session has ended", "Open the link that hkmaster ui printed last."];
  if (serverLost) return ["Lost the page's server", "hkmaster ui does not answer. Trying again."];
  if (fault?.lost) return ["Lost the master", "The cluster runs on without it. Trying again."];
  return fault && ["The master refuses", `${fault.message}.`];
}

const runningNow = (data) => data.runs?.find((run) => run.status === "running");

export function title(state) {
  const run = runningNow(state.data);
  return [trouble(state)?.[0] ?? (run && `Running ${run.name}`), tabs[state.view], "hakube"].filter(Boolean).join(" · ");
}

function liveness(state) {
  if (trouble(state)) return marked("warning", "Not live");
  return state.data.runs ? h("span.live", {}, "Live") : marked("pending", "Connecting");
}

export function header(state) {
  const problem = trouble(state);
  const run = !problem && runningNow(state.data);
  return h("header", {},
    h("div.bar", {},
      h("span.brand", {}, h("img", { src: "icon.svg", width: 16, height: 16, role: "presentation" }), "hakube"),
      h("nav", { "aria-label": "Views" },
        Object.entries(tabs).map(([view, name]) => h("a", { href: link(view), "aria-current": view === state.view && "page" }, name))),
      run && h("a.running-now", { href: link("runs", { id: run.run }) }, marked("running", `Run ${run.run} · ${runName(run)}`)),
      h("span.liveness", { key: "liveness" }, liveness(state))),
    h("div", { role: "alert" },
      problem && h("p.banner", {},
        marked("warning", h("strong", {}, `${problem[0]}.`)), " ", problem[1],
        state.current && ` What you see is from ${stamp(state.current)}.`)));
}

export function footer() {
  const hint = (keys, text) => h("span", {}, keys.map((key) => h("kbd", {}, key)), ` ${text}`);
  return h("footer", {}, hint(["1", "2", "3"], "views"), hint(["/"], "search"), hint(["j", "k"], "rows"), hint(["Enter"], "open"));
}
