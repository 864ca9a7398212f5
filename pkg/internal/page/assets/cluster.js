// The Cluster view: the verdict of "hkmaster status", the facts that matter in an update, and the nodes.

import { h } from "./dom.js";
import { count, size, stamp } from "./format.js";
import { nodeTable } from "./nodes.js";
import { marked, note, quiet, time, waiting } from "./parts.js";
import { link } from "./route.js";

const problemsAtFirst = 4;

export function clusterView(state) {
  const { cluster: c, "cluster/fault": fault, now } = state.data;
  if (!c) return waiting(fault);
  return [
    verdict(c, state),
    fault && !state.data["runs/fault"] && note(marked("warning", `The last check failed: ${fault.message}.`)),
    h("dl.facts", {}, c.nodes && [etcd(c), address(c), mutex(c, now)], expiry(c, now), c.nodes && [snapshot(c, now), drift(c, now)], !c.nodes && backup(c, now)),
    c.nodes ? nodeTable(c) : note("There is no cluster yet. ", h("code", {}, "hkmaster orch run kubernetes"), " builds one."),
    c.advice && h("section.advice", { key: "advice" }, h("h2", {}, "Worth knowing"), h("ul", {}, c.advice.map((line) => h("li", {}, line)))),
  ];
}

function headline(c, problems) {
  const taken = (c.slots ?? []).filter((slot) => slot.run === c.holder).map((slot) => slot.minion);
  const doing = taken.length ? ` has ${taken.length > 3 ? count(taken.length, "node") : taken.join(", ")} out of service` : " is changing the cluster";
  if (c.holder) return marked("running", h("a", { href: link("runs", { id: c.holder }) }, `Run ${c.holder}`), doing);
  return problems ? marked("failed", count(problems, "problem")) : marked("succeeded", "All is well");
}

function verdict(c, state) {
  const { counts, problems = [], more_problems: unsent = 0 } = c;
  const all = state.isOpen("problems");
  const summary = [
    c.nodes && `${counts.ready} of ${count(counts.nodes, "node")} ready`,
    `${counts.connected} of ${count(counts.accepted, "minion")} connected`,
    counts.pending && `${counts.pending} waiting to be accepted`,
    c.nodes && `Kubernetes ${c.kubernetes}`,
    c.api,
  ];
  return h("section.verdict", { key: "verdict" },
    h("div.heading", {}, h("h1", {}, headline(c, problems.length + unsent)), quiet("checked ", time(c.checked, state.data.now))),
    h("p.summary", {}, summary.filter(Boolean).join(" · ")),
    problems.length > 0 && h("div.problems", { class: c.holder && "expected" },
      h("ul", {}, problems.slice(0, all ? undefined : problemsAtFirst).map((line) => h("li", {}, line)), all && unsent > 0 && h("li", {}, `and ${unsent} more`)),
      problems.length > problemsAtFirst &&
        h("button.plain", { "aria-expanded": String(all), onclick: () => state.setOpen("problems", !all) }, all ? "Show fewer" : `Show all ${problems.length + unsent}`),
      !c.holder && c.next.slice(0, all ? undefined : problemsAtFirst).map((command) => h("p.next", {}, quiet("Next "), h("code", {}, command)))));
}

const fact = (name, main, ...lines) => h("div", {}, h("dt", {}, name), h("dd.main", {}, main), lines.filter(Boolean).map((line) => h("dd", {}, line)));

const ids = (nodes) => nodes.map((node) => node.id).join(", ");

function etcd(c) {
  const members = c.nodes.filter((node) => node.etcd);
  const unwell = members.filter((node) => node.etcd === "unwell");
  const leader = members.find((node) => node.etcd === "leader");
  return fact(`etcd ${c.etcd}`,
    leader ? `${leader.id} leads` : marked("failed", "No leader seen"),
    `${members.length - unwell.length} of ${members.length} serve: ${ids(members.filter((node) => node.etcd !== "unwell")) || "none"}`,
    unwell.length > 0 && marked("warning", `Not serving: ${ids(unwell)}`));
}

function address(c) {
  if (!c.virtual_addresses) return fact("Virtual address", quiet("None is set"));
  const holders = c.nodes.filter((node) => node.virtual_addresses);
  const main = holders.length === 1 ? `${ids(holders)} holds it` : marked("failed", holders.length ? `${ids(holders)} all hold it` : "No holder");
  return fact("Virtual address", main, c.virtual_addresses.join(", "));
}

function mutex({ slots = [], counts }, now) {
  const why = (slot) => [slot.maintenance ? "maintenance" : h("a", { href: link("runs", { id: slot.run }) }, `run ${slot.run}`), ", taken ", time(slot.since, now)];
  return fact("Reboot mutex",
    slots.length > 3 ? `${slots.length} nodes hold it` : slots.length ? `${slots.map((slot) => slot.minion).join(", ")} ${slots.length > 1 ? "hold" : "holds"} it` : "Free",
    ...slots.slice(0, 3).map((slot) => h("span", { title: slot.reason }, slots.length > 1 && `${slot.minion}: `, why(slot))),
    counts.reboot_pending ? `${count(counts.reboot_pending, "reboot")} pending` : "no reboot pending");
}

function expiry({ expiry: e }, now) {
  if (!e) return fact("Nearest expiry", quiet("No certificate"));
  return fact("Nearest expiry", e.overdue ? marked("failed", time(e.expires, now)) : time(e.expires, now),
    e.holder ? `${e.holder}'s ${e.name} certificate` : e.name, e.overdue ? "overdue for renewal" : stamp(e.expires).slice(0, 10));
}

function snapshot({ snapshot: s, backup: taken }, now) {
  return fact("Last snapshot", s ? time(s.taken, now) : "None yet", s && `${s.reason}, ${size(s.size)}`, ["master's backup: ", taken ? time(taken, now) : "none"]);
}

const backup = (c, now) => fact("Last backup", c.backup ? time(c.backup, now) : "None yet");

function drift({ counts, drift_checked: checked }, now) {
  return fact("Drift", counts.drifted ? marked("warning", count(counts.drifted, "node")) : checked ? "None" : "Not checked yet",
    checked ? ["all checked ", time(checked, now)] : h("code", {}, "hkmaster status --drift"));
}
