// Shortcuts. All that they reach is also a link, a button or a field, for the Tab key.

const views = { 1: "#cluster", 2: "#runs", 3: "#minions" };

function step(by) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : at + by]?.focus();
}

// move draws the place that the fragment now names.
export function listenToKeys(move) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const onRow = target.matches?.("[data-row]");
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target instanceof HTMLInputElement) {
      if (key === "ArrowDown") step(1);
      else if (key === "Escape") target.blur();
      else return;
    } else if (Object.hasOwn(views, key)) {
      location.hash = views[key];
    } else if (key === "/") {
      if (!document.getElementById("target")) location.hash = views[3];
      move();
      document.getElementById("target").focus();
      document.getElementById("target").select();
    } else if (key === "j" || (onRow && key === "ArrowDown")) {
      step(1);
    } else if (key === "k" || (onRow && key === "ArrowUp")) {
      step(-1);
    } else {
      return;
    }
    event.preventDefault();
  });
}
