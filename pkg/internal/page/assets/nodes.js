// The table of the cluster's nodes.

import { h } from "./dom.js";
import { cell, marked, note, quiet, roles, table } from "./parts.js";
import { link } from "./route.js";

const titles = ["Node", "Address", "Roles", "Version", "State", "Reboot", "Drift", "Holds"];

export function nodeTable(c) {
  const unlisted = c.counts.nodes - c.nodes.length;
  return h("section", { key: "nodes" },
    h("h2", {}, "Nodes"),
    table("nodes", titles, c.nodes.map((node) => row(node, c))),
    unlisted > 0 && note(`And ${unlisted} more. Those that need attention are listed first; `, h("a", { href: link("minions") }, "Minions"), " finds any."));
}

function row(node, c) {
  const slot = c.slots?.find((held) => held.minion === node.id);
  const holds = [node.etcd === "leader" && "etcd leader", node.virtual_addresses && "virtual address", slot && "reboot mutex"];
  return h("tr", { key: node.id },
    h("th", { scope: "row" }, h("a", { href: link("minions", { target: `L@${node.id}` }), "data-row": "node" }, node.id)),
    cell("Address", node.address),
    cell("Roles", roles(node.roles)),
    cell("Version", node.version),
    cell("State", readiness(node, slot)),
    cell("Reboot", reboot(node)),
    cell("Drift", drift(node, c.drift_checked)),
    cell("Holds", holds.filter(Boolean).map((what) => [h("span.held", {}, what), " "])));
}

// readiness does not alarm for a node that was taken out of service on purpose.
function readiness(node, slot) {
  const cordon = node.cordoned ? ", cordoned" : "";
  if (slot?.maintenance) return marked("warning", "In maintenance");
  if (node.ready) return marked(cordon ? "warning" : "succeeded", `Ready${cordon}`);
  return [
    marked(slot ? "warning" : "failed", (node.connected ? "Not ready" : "Disconnected") + cordon),
    node.connected && h("small", { title: node.unwell.map((part) => `${part.key}: ${part.text}`).join("\n") }, node.unwell.map((part) => part.key).join(", ")),
  ];
}

function reboot(node) {
  if (node.reboot_queued) return [marked("warning", "Queued"), h("small", {}, node.reboot_queued)];
  return node.reboot_required ? marked("warning", "Pending") : quiet("no");
}

function drift(node, checked) {
  if (node.drift_error) return [marked("warning", "Cannot tell"), h("small", {}, node.drift_error)];
  if (node.drift) return [marked("warning", "Drifted"), h("small", { title: node.drift.join("\n") }, node.drift.join(", "))];
  return quiet(checked ? "none" : "not checked");
}
