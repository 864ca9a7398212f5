// The page's state, and the one function that draws it.

import { clusterView } from "./cluster.js";
import { h, patch } from "./dom.js";
import { footer, header, title } from "./frame.js";
import { listenToKeys } from "./keys.js";
import { minionsView } from "./minions.js";
import { place } from "./route.js";
import { runsView, shownRun } from "./runs.js";
import { Stream } from "./stream.js";

const views = { cluster: clusterView, runs: runsView, minions: minionsView };

// choices are the rows that the reader has opened or closed.
const choices = new Map();

const state = {
  ...place(),
  // data has the newest of each part that the server has sent.
  data: {},
  // serverLost is set while the page's own server is, and current is when all was last well.
  serverLost: undefined,
  current: undefined,
  isOpen: (key, atFirst = false) => choices.get(key) ?? atFirst,
  setOpen(key, open) {
    choices.set(key, open);
    draw();
  },
};

const stream = new Stream(
  (parts) => {
    Object.assign(state.data, parts);
    state.serverLost = undefined;
    if (state.data.runs && !state.data["runs/fault"]) state.current = parts.now;
    draw();
  },
  (how) => {
    state.serverLost = how;
    draw();
  },
);

function wanted() {
  if (state.view === "minions") return { target: state.params.get("target") ?? "", after: state.params.get("after") ?? "" };
  return state.view === "runs" ? { run: shownRun(state) ?? "" } : { cluster: "" };
}

function draw() {
  if (stream.follow(String(new URLSearchParams(wanted())))) {
    for (const name of Object.keys(state.data)) if (/^(run|step)\b/.test(name)) delete state.data[name];
  }
  const stale = state.serverLost || state.data["runs/fault"];
  document.title = title(state);
  patch(document.getElementById("page"), [
    header(state),
    h("main", { key: state.view, class: `${state.view} ${stale ? "stale" : ""}` }, views[state.view](state)),
    footer(),
  ]);
}

function move() {
  Object.assign(state, place());
  draw();
}

if (location.search) {
  location.replace(location.pathname + location.hash); // the token is spent
} else {
  addEventListener("hashchange", move);
  listenToKeys(move);
  draw();
}
