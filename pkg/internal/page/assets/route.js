// The place is in the fragment, as in #runs?id=7, so that reloading and going back both work.

export function place() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { view: ["runs", "minions"].includes(view) ? view : "cluster", params: new URLSearchParams(query) };
}

export function link(view, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return query ? `#${view}?${query}` : `#${view}`;
}
