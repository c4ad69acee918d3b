import { h } from "./dom.js";

/** @param {number} n */
export const grouped = (n) => n.toLocaleString("en");

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${ms || "<1"} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

const AS_CLOCK = new Intl.DateTimeFormat("en", { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const AS_DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });

/** Shows a time. In brief, that is the hour for today, and the date for other days. @param {string} ts */
export function moment(ts, brief = false) {
  const date = new Date(ts);
  const now = new Date();
  const day = AS_DAY.format(date) + (brief && date.getFullYear() === now.getFullYear() ? "" : `, ${date.getFullYear()}`);
  const clock = AS_CLOCK.format(date);
  return h("time", { datetime: ts, title: date.toISOString() }, !brief ? `${day}, ${clock}` : date.toDateString() === now.toDateString() ? clock : day);
}

/** Returns the start of a text, on one line. @param {string} text */
export function oneLine(text) {
  return [...text.slice(0, 600).replace(/\s+/g, " ").trim()].slice(0, 240).join("");
}

/** Writes a call's arguments as name=value pairs. @param {any} args */
export function pairs(args) {
  if (args?.constructor !== Object) return JSON.stringify(args) ?? "";
  return Object.entries(args).map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(" ");
}

/** Parses JSON without rounding long numbers, since arguments must read as they were sent. @param {string} text */
export function parseExactly(text) {
  if (!JSON.rawJSON || !/\d{16}/.test(text)) return JSON.parse(text);
  /** @param {string} _name @param {unknown} value @param {{source: string}} [context] */
  const keep = (_name, value, context) => (typeof value === "number" && context && /\d{16}/.test(context.source) ? JSON.rawJSON?.(context.source) : value);
  return JSON.parse(text, keep);
}

/** @param {unknown} error */
export function reason(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}
