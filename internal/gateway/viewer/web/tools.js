import { request } from "./api.js";
import { agentPicker } from "./ask.js";
import { callout, disclosure, fill, h, icon, placeholder } from "./dom.js";
import { counted, oneLine, reason } from "./format.js";
import { currentPass } from "./pass.js";
import { withCode } from "./proof.js";

/** @typedef {{agent: string, servers: Server[], tools: Tool[], warnings: string[]}} Survey */

/** @param {string} wanted is "" for the default agent. @param {AbortSignal} signal */
export async function toolsPage(wanted, signal) {
  /** @type {{agents: Agent[]}} */
  const { agents } = await request("v1/agents", { signal });
  const id = wanted || (agents.find((agent) => agent.default) ?? agents[0])?.id || "";
  const [body, trouble] = [h("div", "survey"), h("div", { role: "alert" })];
  const again = h("button", { onclick: () => refresh(true) }, "Check again");
  const picker = agentPicker(agents, id);
  picker.addEventListener("change", () => (location.hash = `#/tools/${encodeURIComponent(picker.value)}`));
  let drawn = "";
  let timer = 0;

  /** The gateway waits a second for a server, so a slow one is asked about again. @param {boolean} retry */
  async function look(retry) {
    /** @type {Survey} */
    const survey = await request(`viewer/tools?agent=${encodeURIComponent(id)}${retry ? "&retry" : ""}`, { signal });
    const { nodes } = currentPass()?.sender ? { nodes: [] } : await request("v1/nodes", { signal });
    if (drawn !== (drawn = JSON.stringify([survey, nodes]))) fill(body, surveyView(survey, nodes));
    clearTimeout(timer);
    if (survey.servers.some((server) => server.state === "starting")) timer = setTimeout(() => refresh(false), 500);
  }

  /** @param {boolean} retry */
  async function refresh(retry) {
    if (retry) fill(again, icon("spinner"), "Checking");
    await look(retry).then(() => fill(trouble), (error) => fill(trouble, callout("bad", reason(error))));
    fill(again, "Check again");
  }

  await look(false);
  document.title = "Tools · Spoor";
  return h("div", "page",
    h("header", "heading split", h("h1", "", "Servers and tools"), h("div", "actions", h("label", "picker", "Agent", picker), again)), trouble, body);
}

/** @param {Survey} survey @param {{name: string, connected: boolean}[]} nodes */
function surveyView({ agent, servers, tools, warnings }, nodes) {
  const own = tools.filter((tool) => !tool.server);
  const [failed, starting] = ["failed", "starting"].map((state) => servers.filter((server) => server.state === state));
  return [
    h("p", "lead", `${tools.filter((tool) => tool.offered).length} of ${counted(tools.length, "tool")} offered to ${agent}. `,
      failed.length > 0 && h("strong", "bad", `${counted(failed.length, "server")} failed. `),
      starting.length > 0 && `${counted(starting.length, "server")} still starting. `, "Policy is checked again at every call."),
    warnings.map((warning) => callout("bad", withCode(warning))),
    [...new Set([...failed, ...starting, ...servers])].map((server) => serverCard(server, tools.filter((tool) => tool.server === server.name))),
    servers.length === 0 && placeholder("No servers", h("p", "", "Add one with ", h("code", "", "spoor mcp add"), ".")),
    own.length > 0 && serverCard({ name: "Spoor’s own", state: "" }, own),
    nodes.length > 0 && h("h2", "nodes", "Nodes"),
    nodes.map(({ name, connected }) => serverCard({ name, state: connected ? "connected" : "away" }, [])),
  ];
}

/** @type {Record<string, [label: string, tone: string, icon: string]>} */
const SERVER_STATES = {
  ready: ["Ready", "good", "dot"], failed: ["Failed", "bad", "warning"], skipped: ["Not started", "plain", "dash"],
  starting: ["Starting", "live", "spinner"], connected: ["Connected", "good", "dot"], away: ["Not connected", "bad", "warning"],
};

/** @param {Server} server @param {Tool[]} tools */
function serverCard({ name, state, reason: why }, tools) {
  const [label, tone, mark] = SERVER_STATES[state] ?? [state, "plain", "dot"];
  const offered = tools.filter((tool) => tool.offered);
  return h("section", "server",
    h("header", "", h("h2", "", name), state && h("span", `badge ${tone}`, icon(mark), label),
      tools.length > 0 && h("span", "count", `${offered.length} of ${tools.length} offered`)),
    why && (state === "failed" ? callout("bad", withCode(why)) : h("p", "aside", withCode(why))),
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
