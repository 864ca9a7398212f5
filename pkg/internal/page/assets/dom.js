// Views describe elements with h, and patch makes the document match. An element whose tag and key stay
// is kept, and with it focus, scroll and selection. Strings only ever become text nodes and attributes.

const svgTags = new Set(["svg", "path"]);
const described = new WeakMap();

// Control characters, and marks that reorder text.
const steering = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

const harmless = (text) =>
  String(text).replaceAll("\r\n", "\n").replace(steering, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));

const absent = (value) => value === undefined || value === null || value === false || value === "";

// h takes a tag with classes, as in "td.quiet". The props are attributes, and also key, style, value and on….
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  return {
    tag,
    props: { ...props, class: [...classes, props?.class].filter(Boolean).join(" ") },
    children: children.flat(Infinity).filter((child) => !absent(child)).map((child) => (child.tag ? child : { text: harmless(child) })),
  };
}

function identities(nodes) {
  const seen = new Map();
  return nodes.map((node) => {
    const kind = `${node.tag} ${node.props?.key ?? ""}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return `${kind} ${seen.get(kind)}`;
  });
}

function create({ tag }) {
  if (!tag) return document.createTextNode("");
  return svgTags.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function setProp(element, name, value) {
  if (name === "style") element.style.cssText = value ?? "";
  else if (name === "value" || name.startsWith("on")) element[name] = value ?? null;
  else if (absent(value)) element.removeAttribute(name);
  else if (name !== "key") element.setAttribute(name, harmless(value));
}

function update(element, node) {
  const before = described.get(element);
  described.set(element, node);
  if (!node.tag) {
    if (before?.text !== node.text) element.data = node.text;
    return;
  }
  for (const name of Object.keys({ ...before?.props, ...node.props })) {
    if (before?.props[name] !== node.props[name]) setProp(element, name, node.props[name]);
  }
  patch(element, node.children);
}

export function patch(parent, nodes) {
  const present = [...parent.childNodes].filter((element) => described.has(element));
  const old = new Map(identities(present.map((element) => described.get(element))).map((id, i) => [id, present[i]]));
  const wanted = identities(nodes).map((id, i) => old.get(id) ?? create(nodes[i]));
  const kept = new Set(wanted);
  // What is gone goes first, so that what stays need not move, which would take its focus.
  for (const element of present) if (!kept.has(element)) element.remove();
  let next = parent.firstChild;
  wanted.forEach((element, i) => {
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
    update(element, nodes[i]);
  });
}
