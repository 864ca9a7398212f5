// Times, sizes and counts as people read them.

export function duration(seconds) {
  if (seconds < 9.95) return `${Math.max(seconds, 0).toFixed(1)}s`;
  const whole = Math.round(seconds);
  const two = (n) => String(Math.floor(n)).padStart(2, "0");
  if (whole < 60) return `${whole}s`;
  if (whole < 3600) return `${Math.floor(whole / 60)}m ${two(whole % 60)}s`;
  return `${Math.floor(whole / 3600)}h ${two((whole % 3600) / 60)}m`;
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function rough(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return count(Math.floor(seconds / 86400), "day");
}

// relative takes now in milliseconds, from the server, whose clock is nearer the master's than the browser's is.
export function relative(time, now) {
  const seconds = (now - new Date(time)) / 1000;
  if (Math.abs(seconds) < 5) return "just now";
  return seconds > 0 ? `${rough(seconds)} ago` : `in ${rough(-seconds)}`;
}

// stamp is in the browser's time zone. Swedish happens to write it as ISO 8601 does.
export const stamp = (time) => new Date(time).toLocaleString("sv");

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 3);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export const runName = (run) => run.name + (run.test ? " --test" : "");

export const words = (status) => status.replaceAll("_", " ");
