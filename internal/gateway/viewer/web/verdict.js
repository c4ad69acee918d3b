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
  unsure: { label: "Not sure", icon: "eye", tone: "warn", meaning: "These places are the nearest, and no answer. The verdict is observed." },
  stopped: { label: "Stopped", icon: "ban", tone: "plain", meaning: "The turn ended before it had an answer." },
  waiting: { label: "Waiting", icon: "spinner", tone: "live", meaning: "" },
  unasked: { label: "Not asked", icon: "dash", tone: "plain", meaning: "" },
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
  cancelled: "The turn was stopped.",
};

/** A turn that was cut short and still answered has a verdict like any other. @param {{verdict?: string, stop?: string, answer?: string, problems?: Problem[]}} ended */
export function standingOf({ verdict, stop, answer, problems }) {
  if (stop === "error") return stop;
  if (verdict === "unverified" && !answer && stop === "step") return stop;
  if (verdict === "unverified" && !answer && (stop === "cancelled" || stop === "timeout")) return "stopped";
  return verdict === "observed" && problems?.some((problem) => problem.code === "unsure") ? "unsure" : (verdict ?? "unfinished");
}

/** @param {string} standing */
export function badge(standing) {
  const { label, icon: name, tone } = STANDINGS[standing] ?? { label: standing, icon: "dot", tone: "plain" };
  return h("span", `badge ${tone}`, icon(name), label);
}
