// An answer is shown as it was written. Only code, bold text and citations are set off, and nothing becomes a link.
import { h, icon } from "./dom.js";

const FENCE = /^[ \t]*(`{3,}|~{3,})[^`\n]*\n([\s\S]*?)(?:^[ \t]*\1[ \t]*$|(?![\s\S]))/gm;
const SPAN = /(?<!`)(`{1,3})(?!`)([^\n]{1,2000}?)(?<!`)\1(?!`)/g;
const BOLD = /\*\*(?=\S)([^*\n]{1,500})\*\*/g;
const PLACE = /(?::|#L)(\d+)(?:[-–]L?(\d+))?|(?:\blines? |строк[аеиу]х? |第 ?)(\d+)(?:[-–](\d+))?(?: ?行)?/giu;

/**
 * Cuts a text at the matches of a pattern.
 * @param {string} text @param {RegExp} pattern
 * @param {(match: RegExpExecArray) => Content} matched @param {(text: string) => Content} between
 * @returns {Content[]}
 */
function cut(text, pattern, matched, between) {
  /** @type {Content[]} */
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    parts.push(between(text.slice(done, match.index)), matched(match));
    done = match.index + match[0].length;
  }
  return [...parts, between(text.slice(done))];
}

/** Returns an answer's code spans and fenced lines. @param {string} answer */
export function quotesOf(answer) {
  const fenced = [...answer.matchAll(FENCE)].flatMap((match) => match[2].split("\n"));
  return [...[...answer.replace(FENCE, "").matchAll(SPAN)].map((match) => match[2]), ...fenced];
}

/** Returns how long a trailing part of path the text ends with. @param {string} text @param {string} path */
function spelt(text, path) {
  const segments = path.split("/");
  const tails = segments.map((_, i) => segments.slice(i).join("/"));
  return tails.find((tail) => tail && text.endsWith(tail) && !/[\w-]/.test(text.at(-tail.length - 1) ?? ""))?.length ?? 0;
}

/**
 * Finds the one citation that a match of PLACE stands for. A doubtful one gets no mark, and is still listed under the answer.
 * @param {RegExpExecArray} match @param {string} before @param {Citation[]} citations
 */
function citationAt(match, before, citations) {
  const start = Number(match[1] ?? match[3]);
  const end = Number(match[2] ?? match[4] ?? start);
  const [best, next] = citations
    .filter((citation) => citation.start === start && citation.end === end)
    .map((citation) => ({ citation, length: match[1] ? spelt(before.replaceAll("\\", "/"), citation.path) : 0 }))
    .sort((a, b) => b.length - a.length);
  if (!best || best.length === next?.length || (match[1] && best.length === 0)) return undefined;
  const folders = match[1] ? (/[\w./\\-]*$/.exec(before.slice(0, -best.length))?.[0] ?? "") : "";
  return { citation: best.citation, from: match.index - best.length - folders.length };
}

/** @param {string} text @param {Citation[]} citations @param {(citation: Citation) => void} select */
function withCitations(text, citations, select) {
  const parts = [];
  let done = 0;
  for (const match of citations.length > 0 ? text.matchAll(PLACE) : []) {
    const found = citationAt(match, text.slice(Math.max(done, match.index - 400), match.index), citations);
    if (!found) continue;
    const { citation, from } = found;
    const attributes = {
      class: `cite ${citation.ok ? "good" : "bad"}`, onclick: () => select(citation),
      title: citation.ok ? "Show the cited lines" : "Show why this citation failed",
    };
    parts.push(text.slice(done, from));
    done = match.index + match[0].length;
    parts.push(h("button", attributes, icon(citation.ok ? "check" : "cross"), text.slice(from, done)));
  }
  return [...parts, text.slice(done)];
}

/** @param {string} answer @param {Citation[]} citations @param {(citation: Citation) => void} select */
export function answerView(answer, citations = [], select = () => {}) {
  /** @param {string} text */
  const plain = (text) => withCitations(text, citations, select);
  /** @param {RegExpExecArray} match */
  const code = (match) => {
    const parts = plain(match[2]).filter(Boolean);
    return parts.length === 1 && parts[0] instanceof Node ? parts[0] : h("code", "", parts);
  };
  /** @param {string} text */
  const styled = (text) => cut(text, BOLD, (match) => h("strong", "", plain(match[1])), plain);
  /** @param {string} text */
  const prose = (text) => text.split(/\n\s*\n/).filter((paragraph) => paragraph.trim())
    .map((paragraph) => h("p", { dir: "auto" }, cut(paragraph.replace(/^\n/, "").trimEnd(), SPAN, code, styled)));
  /** @param {RegExpExecArray} match */
  const fence = (match) => {
    const label = match[0].slice(0, match[0].indexOf("\n")).trim().slice(match[1].length);
    return h("pre", "", /\d|\s/.test(label) && h("span", "fence-label", plain(label)), match[2].trimEnd());
  };
  return h("div", "answer", cut(answer.replaceAll("\r\n", "\n"), FENCE, fence, prose));
}
