import { h, icon } from "./dom.js";

/** How a turn can stand: its verdict, or why it has none. @type {Record<string, {label: string, icon: string, tone: string, meaning: string}>} */
export const STANDINGS = {
  verified: {
    label: "Verified", icon: "check", tone: "good",
    meaning: "The cited lines were shown to the model and hold what it quotes. Its reasoning is not checked, and may be wrong.",
  },
  observed: { label: "Observed", icon: "eye", tone: "warn", meaning: "A tool ran, but the answer has no quoted line to check." },
  not_found: { label: "Not found", icon: "search", tone: "plain", meaning: "The model looked, and did not find it." },
  unverified: { label: "Unverified", icon: "cross", tone: "bad", meaning: "The record does not back this up." },
  error: { label: "Failed", icon: "warning", tone: "bad", meaning: "Something broke before the turn could end." },
  step: { label: "One step", icon: "dash", tone: "plain", meaning: "One request and its calls were asked for, and no answer." },
  running: { label: "Running", icon: "spinner", tone: "live", meaning: "The answer is checked when the turn ends." },
  unfinished: { label: "Unfinished", icon: "dash", tone: "plain", meaning: "The record stops here, with no answer and no verdict." },
  calls: { label: "Calls only", icon: "tool", tone: "plain", meaning: "There was no question here, so there is no verdict." },
};

/** @type {Record<string, string>} */
export const STOPS = {
  step_limit: "The step limit was reached.",
  loop: "The model kept repeating itself, and was stopped.",
  timeout: "The time limit passed.",
  cancelled: "The turn was interrupted.",
};

/** A single step that answered has a verdict like any other turn. @param {{verdict?: string, stop?: string, answer?: string}} ended */
export function standingOf({ verdict, stop, answer }) {
  return stop === "error" || (stop === "step" && verdict === "unverified" && !answer) ? stop : (verdict ?? "unfinished");
}

/** @param {string} standing */
export function badge(standing) {
  const { label, icon: name, tone } = STANDINGS[standing] ?? { label: standing, icon: "dot", tone: "plain" };
  return h("span", `badge ${tone}`, icon(name), label);
}
