// The Minions view: a search by target, a page at a time.

import { fields } from "./detail.js";
import { h } from "./dom.js";
import { count, relative, size } from "./format.js";
import { cell, chevron, marked, note, roles, table, waiting } from "./parts.js";
import { link } from "./route.js";

const titles = ["Minion", "State", "Roles", "Address", "System", "Kernel", "Machine", "hkminion"];
const examples = ["w*", "G@roles:etcd", "G@reboot_required:true", "S@10.0.0.0/8 and not G@os:Debian"];
const typingPause = 200;

let typing;
// pageStarts has, by where a page starts, where the one before it did.
const pageStarts = new Map();

export function minionsView(state) {
  const { minions: found, "minions/fault": fault } = state.data;
  const target = state.params.get("target") ?? "";
  const refused = fault && !fault.lost;
  return [
    h("search", {},
      h("label", { for: "target" }, h("h1", {}, "Minions")),
      h("input", {
        id: "target", type: "text", placeholder: "A target, as for hkmaster run", autocomplete: "off", autocapitalize: "off", spellcheck: "false",
        "aria-describedby": "found", "aria-invalid": refused && "true", value: target, oninput: search,
      })),
    h("p.examples", {}, h("span", {}, "For example"), examples.map((example) => h("a", { href: link("minions", { target: example }) }, h("code", {}, example)))),
    h("div.found", {}, h("p", { id: "found", role: "status" }, refused ? marked("warning", fault.message) : found && tally(found, target)), found && !refused && pager(found, state)),
    !found ? !refused && waiting(fault) : results(found, refused, state),
  ];
}

function search({ target: input }) {
  clearTimeout(typing);
  typing = setTimeout(() => input.isConnected && location.replace(link("minions", { target: input.value })), typingPause);
}

const tally = ({ matched, total }, target) => (target.trim() ? `${matched.toLocaleString("en")} of ` : "") + count(total, "minion");

function pager({ minions, matched, skipped }, { params }) {
  const [target, after, last] = [params.get("target"), params.get("after"), minions.at(-1)?.id];
  const end = skipped + minions.length;
  const turn = (name, possible, to, onclick) =>
    h("a", { key: name, href: link("minions", { target, after: possible ? to : after }), "aria-disabled": !possible && "true", onclick: possible ? onclick : undefined }, name);
  return minions.length < matched && h("nav", { "aria-label": "Pages" },
    h("span", {}, `${Math.min(skipped + 1, end)} to ${end}`),
    turn(pageStarts.has(after) || !after ? "Previous" : "First", skipped > 0, pageStarts.get(after)),
    turn("Next", end < matched, last, () => last !== after && pageStarts.set(last, after)));
}

// results keeps the last answer in sight while a target is half typed.
function results(found, outdated, state) {
  if (!found.minions.length) return !outdated && note(found.total ? "No minion matches." : "No minion has enrolled yet.");
  return h("div", { key: "results", class: outdated && "outdated" }, table("minions", titles, found.minions.map((minion) => rows(minion, found.matched === 1, state))));
}

function standing(minion) {
  if (minion.state !== "accepted") return marked(minion.state === "pending" ? "pending" : "cancelled", minion.state === "pending" ? "Not accepted" : "Rejected");
  if (minion.clash) return marked("warning", `Also claimed from ${minion.clash}`);
  return minion.connected ? marked("succeeded", "Connected") : marked("failed", "Disconnected");
}

function rows(minion, alone, state) {
  const key = `minion ${minion.id}`;
  const open = state.isOpen(key, alone);
  const grain = (name) => minion.grains?.find((field) => field.key === name)?.text;
  const machine = [grain("cpuarch"), +grain("num_cpus") && count(+grain("num_cpus"), "core"), +grain("mem_total") && size(grain("mem_total") * 2 ** 20)];
  const when = (at) => at && relative(at, state.data.now);
  return [
    h("tr", { key },
      h("th", { scope: "row" },
        h("button.opener", { "data-row": "minion", "aria-expanded": String(open), onclick: () => state.setOpen(key, !open) }, chevron(open), minion.id)),
      cell("State", standing(minion)),
      cell("Roles", minion.roles && roles(minion.roles)),
      cell("Address", minion.address?.replace(/:\d+$/, "")),
      cell("System", grain("osfinger")),
      cell("Kernel", grain("kernelrelease")),
      cell("Machine", machine.filter(Boolean).map((part) => part.replace(" ", "\u00a0")).join(" · ")),
      cell("hkminion", minion.version)),
    open && h("tr.grains", { key: `${key} grains` }, h("td", { colspan: titles.length },
      h("h3", {}, "Identity"),
      fields([{ key: "key", text: minion.key }, { key: "last heartbeat", text: when(minion.heartbeat) }, { key: "certificate expires", text: when(minion.expires) }]),
      minion.grains && [h("h3", {}, "Grains"), fields(minion.grains.toSorted((a, b) => a.key.localeCompare(b.key)))])),
  ];
}
