// How a turn ended: its answer, the cited lines, and what fell short.
import { answerView, citeButton, quotesOf } from "./answer.js";
import { showBeside } from "./beside.js";
import { callout, fill, h, icon, visible } from "./dom.js";
import { concerns, lookOf, placeOf, proofPanel, withCode } from "./proof.js";
import { searchesPanel } from "./searches.js";
import { STOPS, standingOf } from "./verdict.js";

const COPIED_MS = 2000;

/**
 * @param {Outcome} ended @param {Part} tree
 * @param {{results: Result[], find: (id: string) => Promise<Result | undefined>, origin: (id: string) => Content}} calls
 * @param {Content} action stands beside the button that copies.
 */
export function outcomeView(ended, tree, calls, action) {
  const { answer, citations, problems, warnings, error, stop } = ended;
  const standing = standingOf(ended);
  const quotes = quotesOf(tree);
  /** @param {Citation} citation @returns {(button: HTMLElement) => void} */
  const opening = (citation) => (button) =>
    showBeside(button, proofPanel(citation, ended, quotes, calls.origin(citation.call), { around: citation.call ? calls.find(citation.call) : undefined }));
  /** One line may be cited twice, and be right only once. @param {Mark} mark @param {string} text */
  const marked = ({ citation: i, ok, result }, text) => {
    const citation = { ...citations[i], ok, result };
    return citeButton(lookOf(citation, ended), text || placeOf(citation), opening(citation));
  };
  const isSaid = (/** @type {Problem} */ problem) => problem.code === "unsure" || (problem.code === "no_answer" && (error || standing === "stopped"));
  const general = problems.filter((problem) => !isSaid(problem) && !citations.some((citation) => concerns(problem, citation)));
  return [
    error && standing !== "stopped" && callout("bad", withCode(error.message)),
    STOPS[stop] && (answer || stop !== "cancelled") && callout("warn", STOPS[stop]),
    answer && answerView(tree, marked),
    standing === "not_found" && searchesPanel(calls.results),
    citations.map((citation) => proofPanel(citation, ended, quotes, calls.origin(citation.call), { open: opening(citation) })),
    messages(ended.verdict === "observed" ? "warn" : "bad", general.map((problem) => problem.message)),
    messages("warn", warnings),
    (action || answer) && h("div", "actions", action, answer && copyButton(ended)),
  ];
}

/** @param {string} tone @param {string[]} texts */
function messages(tone, texts) {
  return texts.length > 0 && callout(tone, texts.map((text) => h("p", "", withCode(text.replace(/^the .*/, (rest) => `T${rest.slice(1)}.`)))));
}

/** The verdict goes first, where nothing that the answer leaves open can hide it. @param {Outcome} ended */
function copyButton({ answer, verdict, problems, warnings }) {
  const notes = [...problems.map((problem) => problem.message), ...warnings].map((note) => `> - ${note.replaceAll("\n", " ")}\n`);
  const markdown = visible(`> Spoor’s verdict: **${verdict.replace("_", " ")}**\n${notes.join("")}\n${answer.trim()}\n`);
  const label = h("span", { "aria-live": "polite" }, "Copy as Markdown");
  const button = h("button", { class: "quiet copy", onclick: copy }, icon("copy"), label);

  async function copy() {
    try {
      await navigator.clipboard.writeText(markdown);
      fill(label, "Copied");
      setTimeout(() => fill(label, "Copy as Markdown"), COPIED_MS);
    } catch {
      // A page that came over plain HTTP has no clipboard.
      const text = h("textarea", { class: "to-copy", readonly: true, "aria-label": "The answer as Markdown, to copy" }, markdown);
      button.replaceWith(text);
      text.select();
    }
  }
  return button;
}
