// The cited lines, as the record has them.
import { callout, fill, h, icon } from "./dom.js";
import { counted } from "./format.js";
import { highlighted, quotedIn } from "./quotes.js";

const LINES_AT_FIRST = 8;
const LINES_AROUND = 4;

/** @type {Record<string, string>} */
const FAULTS = { no_quote: "No quote", unquoted: "No quote", stale: "Out of date", value_mismatch: "Another value" };

/** @param {Citation} citation */
function placeOf({ path, start, end, commit }) {
  if (commit) return `commit ${commit.slice(0, 10)}`;
  return (path ? `${path}:` : "line ") + (end > start ? `${start}-${end}` : start);
}

/** Reports whether a problem is about a citation, and not only pointing to where a quote stands. @param {Problem} problem @param {Citation} citation */
export function concerns(problem, citation) {
  const [, ...after] = ` ${problem.message.replace(/ is at .*$/, "")}`.split(` ${placeOf(citation)}`);
  return !citation.ok && after.some((rest) => !/^[\d-]/.test(rest));
}

/** Returns the lines of a file that a result showed, by number. Their spans count bytes. @param {Result | undefined} result @param {string} path */
function linesShown(result, path) {
  const bytes = new TextEncoder().encode(result?.observation);
  const decoder = new TextDecoder();
  const spans = result?.source?.files?.find((file) => file.path === path)?.lines ?? [];
  return new Map(spans.map(([number, start, end]) => [number, decoder.decode(bytes.subarray(start, end))]));
}

/** @param {number | string} number @param {Content} text @param {string} className */
function codeLine(number, text, className) {
  return h("div", `line ${className}`, h("span", "number", number), h("code", "", text));
}

/** @param {Citation} citation @param {string[]} quotes @param {number} limit */
function citedLines(citation, quotes, limit) {
  const marked = quotedIn(citation.text, citation.ok ? quotes : []);
  let offset = 0;
  return citation.text.split("\n").slice(0, limit).map((line, i) => {
    const marks = marked.subarray(offset, (offset += line.length + 1));
    return codeLine(citation.commit ? "" : citation.start + i, highlighted(line, marks), "cited");
  });
}

/** @param {Map<number, string>} shown @param {number} from @param {1 | -1} direction */
function linesAround(shown, from, direction) {
  const lines = [];
  for (let number = from + direction; shown.has(number) && lines.length < LINES_AROUND; number += direction) {
    lines.push(codeLine(number, shown.get(number), "around"));
  }
  return direction < 0 ? lines.reverse() : lines;
}

/** @param {Citation} citation @param {Problem[]} problems */
function whyFailed(citation, problems) {
  const own = problems.filter((problem) => concerns(problem, citation)).map((problem) => problem.message);
  const otherwise = citation.call ? "These lines were shown, but they do not bear out what stands beside the citation." : "These lines were not shown to the model.";
  return (own.length > 0 ? own : [otherwise]).map((message) => callout("bad", withCode(message)));
}

/** Sets off the code in one of Spoor's own messages. @param {string} message */
export function withCode(message) {
  return message.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", "", part) : part));
}

/**
 * Makes a citation's panel. It always shows the cited lines, and when it is expanded also those around them.
 * @param {Citation} citation @param {Problem[]} problems @param {string[]} quotes
 * @param {Result | undefined} result is the call that showed the lines, if it was in this turn.
 * @param {Content} origin
 */
export function proofPanel(citation, problems, quotes, result, origin) {
  const lines = h("div", "lines");
  const toggle = h("button", { class: "place", onclick: () => expand(toggle.ariaExpanded !== "true") },
    icon(citation.ok ? "check" : "cross"), h("span", "", placeOf(citation)));
  const code = citation.result ?? problems.find((problem) => concerns(problem, citation))?.code ?? "";
  const held = code === "unquoted" ? "Shown, not quoted" : "Quote found";
  const state = citation.ok ? held : (FAULTS[code] ?? (citation.call ? "No matching quote" : "Not observed"));
  const element = h("figure", `proof ${citation.ok ? "good" : "bad"}`,
    h("figcaption", "", toggle, h("span", "state", state), h("span", "origin", origin)),
    !citation.ok && whyFailed(citation, problems), citation.call && lines);

  /** @param {boolean} expanded */
  function expand(expanded) {
    toggle.ariaExpanded = String(expanded);
    const shown = expanded ? linesShown(result, citation.path) : new Map();
    const hidden = expanded ? 0 : citation.text.split("\n").length - LINES_AT_FIRST;
    fill(lines, linesAround(shown, citation.start, -1), citedLines(citation, quotes, expanded ? Infinity : LINES_AT_FIRST), linesAround(shown, citation.end, 1),
      hidden > 0 && h("button", { class: "link more", onclick: select }, `Show ${counted(hidden, "more line")}`));
  }

  function select() {
    expand(true);
    element.parentElement?.querySelector(".selected")?.classList.remove("selected");
    element.classList.add("selected");
    toggle.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
  }

  expand(false);
  return { element, select };
}
