// Finds an answer's quotes in the cited lines, only to highlight them. Verdicts come from the record.
import { h } from "./dom.js";

const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}_])+|\S/gu;

// These bound the work for a minified line, or an answer with a great many quotes.
const MAX_TOKENS = 5000;
const MAX_QUOTES = 200;

/** Spacing and the kind of quote mark do not matter. @param {string} text */
function tokens(text) {
  return [...text.slice(0, 8 * MAX_TOKENS).matchAll(TOKEN)].slice(0, MAX_TOKENS).map((match) => ({
    text: match[0].replace(/['`‘’“”«»]/, '"'), start: match.index, end: match.index + match[0].length,
  }));
}

/**
 * Returns, for each character of text, 1 if it is in one of the quotes.
 * @param {string} text @param {string[]} quotes
 */
export function quotedIn(text, quotes) {
  const marked = new Uint8Array(text.length);
  const haystack = tokens(text);
  for (const quote of quotes.slice(0, MAX_QUOTES).filter((quote) => /[\p{L}\p{N}]/u.test(quote))) {
    for (const form of new Set([quote, quote.replace(/\(\)\s*$/, "")])) {
      const needle = tokens(form);
      for (let i = 0; needle.length > 0 && i + needle.length <= haystack.length; i++) {
        if (needle.every((token, j) => token.text === haystack[i + j].text)) {
          marked.fill(1, haystack[i].start, haystack[i + needle.length - 1].end);
          i += needle.length - 1;
        }
      }
    }
  }
  return marked;
}

/** @param {string} line @param {Uint8Array} marked @returns {Content} */
export function highlighted(line, marked) {
  const parts = [];
  for (let start = 0, end = 1; start < line.length; end++) {
    if (end === line.length || marked[end] !== marked[start]) {
      parts.push(marked[start] ? h("mark", "", line.slice(start, end)) : line.slice(start, end));
      start = end;
    }
  }
  return parts;
}
