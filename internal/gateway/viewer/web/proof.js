// The cited lines, as the record has them.
import { callout, fill, h, icon } from "./dom.js";
import { counted } from "./format.js";
import { highlighted, quotedIn } from "./quotes.js";

const LINES_AT_FIRST = 8;
const LINES_AROUND = 10;

/** @type {Record<string, string>} */
const FAULTS = { stale: "Out of date", value_mismatch: "The stated value differs" };

/** Says how a citation fared. @param {Citation} citation @param {Outcome} ended */
export function lookOf(citation, { problems }) {
  const code = citation.result ?? problems.find((problem) => concerns(problem, citation))?.code ?? "";
  if (code === "unquoted" || code === "no_quote") return { tone: citation.ok ? "plain" : "warn", icon: "eye", state: "Shown, not quoted" };
  if (!citation.ok) return { tone: "bad", icon: "cross", state: FAULTS[code] ?? (citation.call ? "No matching quote" : "Not observed") };
  if (problems.some((problem) => problem.code === "unsure")) return { tone: "plain", icon: "search", state: "A nearest place" };
  return { tone: "good", icon: "check", state: "Quote found" };
}

/** @param {Citation} citation */
export function placeOf({ path, start, end, commit }) {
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
 * Makes a citation's panel. With `around` it has all the cited lines and those near them, and with `open` only the first few.
 * @param {Citation} citation @param {Outcome} ended @param {string[]} quotes @param {Content} origin
 * @param {{around?: Promise<Result | undefined>, open?: (button: HTMLElement) => void}} how
 */
export function proofPanel(citation, ended, quotes, origin, { around, open }) {
  const { tone, icon: name, state } = lookOf(citation, ended);
  /** @param {Event} event */
  const onclick = (event) => open?.(/** @type {HTMLElement} */ (event.currentTarget));
  const hidden = open ? citation.text.split("\n").length - LINES_AT_FIRST : 0;
  const cited = citedLines(citation, quotes, open ? LINES_AT_FIRST : Infinity);
  const lines = h("div", "lines", cited, hidden > 0 && h("button", { class: "link more", onclick }, `Show ${counted(hidden, "more line")}`));
  around?.then((result) => {
    const shown = linesShown(result, citation.path);
    fill(lines, linesAround(shown, citation.start, -1), cited, linesAround(shown, citation.end, 1));
    cited[0].scrollIntoView({ block: "nearest" });
  });
  const place = [icon(name), h("span", "", placeOf(citation))];
  return h("figure", `proof ${tone}`,
    h("figcaption", "", open ? h("button", { class: "place", onclick }, place) : h("span", "place", place), h("span", "state", state), h("span", "origin", origin)),
    !citation.ok && whyFailed(citation, ended.problems), citation.call && lines);
}
