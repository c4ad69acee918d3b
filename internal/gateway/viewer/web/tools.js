import { request } from "./api.js";
import { agentPicker } from "./ask.js";
import { callout, disclosure, h, icon, placeholder } from "./dom.js";
import { counted, oneLine } from "./format.js";
import { withCode } from "./proof.js";

/** @param {string} wanted is "" for the default agent. @param {AbortSignal} signal */
export async function toolsPage(wanted, signal) {
  /** @type {{agents: Agent[]}} */
  const { agents } = await request("v1/agents", { signal });
  const id = wanted || (agents.find((agent) => agent.default) ?? agents[0])?.id || "";
  /** @type {{agent: string, servers: Server[], tools: Tool[]}} */
  const { agent, servers, tools } = await request(`v1/tools?agent=${encodeURIComponent(id)}`, { signal });
  /** @type {{nodes: {name: string, connected: boolean}[]}} */
  const { nodes } = await request("v1/nodes", { signal }).catch(() => ({ nodes: [] })); // a sender is refused
  const own = tools.filter((tool) => !tool.server);
  const picker = agentPicker(agents, agent);
  picker.addEventListener("change", () => (location.hash = `#/tools/${encodeURIComponent(picker.value)}`));
  document.title = "Tools · Spoor";
  return h("div", "page",
    h("header", "heading split", h("h1", "", "Servers and tools"), h("label", "picker", "Agent", picker)),
    h("p", "lead", `${tools.filter((tool) => tool.offered).length} of ${counted(tools.length, "tool")} offered to ${agent}. Policy is checked again at every call.`),
    servers.map((server) => serverCard(server, tools.filter((tool) => tool.server === server.name))),
    servers.length === 0 && placeholder("No servers", h("p", "", "Add one with ", h("code", "", "spoor mcp add"), ".")),
    own.length > 0 && serverCard({ name: "Spoor’s own", state: "" }, own),
    nodes.length > 0 && h("h2", "", "Nodes"),
    nodes.map(({ name, connected }) => serverCard({ name, state: connected ? "connected" : "away" }, [])));
}

/** @type {Record<string, [label: string, tone: string, icon: string]>} */
const SERVER_STATES = {
  ready: ["Ready", "good", "dot"], failed: ["Failed", "bad", "warning"], skipped: ["Not started", "plain", "dash"],
  connected: ["Connected", "good", "dot"], away: ["Not connected", "bad", "warning"],
};

/** @param {Server} server @param {Tool[]} tools */
function serverCard({ name, state, reason }, tools) {
  const [label, tone, mark] = SERVER_STATES[state] ?? [state, "plain", "dot"];
  const offered = tools.filter((tool) => tool.offered);
  return h("section", "server",
    h("header", "", h("h2", "", name), state && h("span", `badge ${tone}`, icon(mark), label),
      tools.length > 0 && h("span", "count", `${offered.length} of ${tools.length} offered`)),
    reason && (state === "failed" ? callout("bad", withCode(reason)) : h("p", "aside", withCode(reason))),
    tools.length > 0 && h("ul", "", [...offered, ...tools.filter((tool) => !tool.offered)].map(toolRow)));
}

/** @param {Tool} tool */
function toolRow(tool) {
  const [tone, mark, label, why] = !tool.offered ? ["plain", "ban", "Not offered", tool.objection]
    : tool.needsApproval ? ["warn", "person", "Needs approval", "tools.ask matches it: a person must say yes"]
    : ["good", "check", "Offered", "no filter or policy keeps it out"];
  const summary = [
    h("span", "about", h("span", "name", tool.name), h("span", "description", oneLine(tool.description))),
    h("span", `offer ${tone}`, icon(mark), h("span", "", h("strong", "", label), h("span", "why", why))),
  ];
  return h("li", tool.offered ? "tool" : "tool withheld", disclosure("", summary, () => [
    h("div", "field", h("h4", "", "Description"), h("pre", "", tool.description || "(none)")),
    tool.parameters && h("div", "field", h("h4", "", "Parameters"), h("pre", "", JSON.stringify(tool.parameters, null, 2))),
  ]));
}
