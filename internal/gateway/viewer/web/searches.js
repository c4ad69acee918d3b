// The grounds of a denial: what was searched for, where, and what was left out.
import { h } from "./dom.js";
import { grouped } from "./format.js";

/** @param {Result[]} results */
export function searchesPanel(results) {
  const searches = results.flatMap(({ success, source }) => (success && source?.search ? [{ ...source.search, server: source.server }] : []));
  const severalServers = new Set(searches.map(({ server }) => server)).size > 1;
  return searches.length > 0 && h("section", "searches field",
    h("h4", "", "Searches"),
    h("ul", "", searches.map((search) => searchRow(search, severalServers ? search.server : ""))));
}

/** @param {Search} search @param {string} server */
function searchRow({ query, path, matches, omitted }, server) {
  return h("li", "",
    h("code", "", query), " in ", path === "." ? "the whole project" : h("code", "", path), server && ` (${server})`,
    `: ${grouped(matches)} ${matches === 1 ? "match" : "matches"}`,
    omitted.length > 0 && h("span", "omitted", `Left out: ${omitted.join(", ")}`));
}
