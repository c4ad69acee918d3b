// The exported page: one session, read from the page's own elements.
import { fill, h, placeholder } from "./dom.js";
import { parseExactly } from "./format.js";
import { SessionView } from "./session.js";
import { brand, themeButton } from "./theme.js";

// A longer session is drawn as the reader scrolls, unless they ask for all of it.
const EVENTS_UNASKED = 3000;

/** @param {number} first @param {number} last @returns {Promise<Entry[]>} */
async function readBlocks(first, last) {
  const blocks = [...document.querySelectorAll("script[data-first]")];
  /** @param {number} i */
  const firstOf = (i) => Number(blocks[i]?.getAttribute("data-first") ?? Infinity);
  return blocks
    .filter((_, i) => firstOf(i) <= last && firstOf(i + 1) > first)
    .flatMap((block) => (block.textContent ?? "").trimEnd().split("\n").map(parseExactly))
    .filter((entry) => entry.seq >= first && entry.seq <= last);
}

/** @returns {Head | undefined} */
function readHead() {
  try {
    return JSON.parse(document.getElementById("head")?.textContent ?? "");
  } catch {
    return undefined;
  }
}

function showExport() {
  const main = h("main");
  document.body.append(h("header", "top", brand(), h("span", "spacer"), themeButton()), main);
  const head = readHead();
  if (!head) return fill(main, placeholder("This file is incomplete", h("p", "", "Its end is missing. Copy it again, or export the session again.")));
  const view = new SessionView({ head, read: readBlocks, link: () => "" });
  fill(view.slot, h("p", "aside", "An exported copy, which is not signed. To check a session, export it as a bundle and run ", h("code", "", "spoor verify"), "."));
  main.append(view.element);
  if (head.seq <= EVENTS_UNASKED) return view.showBackTo(0);
  const partial = h("p", "aside", "This session is long. Printing and find in page see only the turns that have been drawn. ",
    h("button", { class: "link", onclick: () => view.showBackTo(0).then(() => partial.remove()) }, "Draw all turns"));
  view.slot.append(partial);
  return view.showEarlier();
}

showExport();
