// How each kind of event reads in a timeline.
import { answerView } from "./answer.js";
import { callout, h } from "./dom.js";
import { counted, grouped, oneLine, pairs } from "./format.js";
import { withCode } from "./proof.js";
import { STANDINGS } from "./verdict.js";

/** @param {string} label @param {Content} content */
function field(label, content) {
  return content && h("div", "field", h("h4", "", label), typeof content === "string" ? h("pre", "", content) : content);
}

/** @param {unknown} value */
const indented = (value) => JSON.stringify(value, null, 2);

/** @param {string} name */
const spaced = (name) => name.replaceAll("_", " ");

/** Names a session, as a link if it can be shown from here. @param {Source} source @param {string} key */
export function sessionLink(source, key, label = key) {
  const href = source.link(key);
  return href ? h("a", { href }, label) : h("span", { title: `Session ${key} is not in this file` }, label);
}

/**
 * @param {{toolCallId: string, name: string, args?: unknown, recovered?: string[], native?: boolean, needsApproval?: boolean}} call
 * @param {Result | undefined} result @param {boolean} running
 * @returns {Step}
 */
export function callStep(call, result, running) {
  const step = {
    icon: "tool", title: call.name, summary: oneLine(pairs(call.args)), mono: true, ms: result?.executed ? result.ms : undefined,
    body: () => [
      call.native && callout("warn", "Another runtime ran this with a tool of its own, outside Spoor’s policy."),
      field(`Arguments of ${call.toolCallId}`, indented(call.args)),
      field("Read leniently", call.recovered?.join("\n")),
      result && field(result.executed ? "Shown to the model" : "Not run. Shown to the model", result.observation || "(nothing)"),
      !result && !running && callout("warn", "The record has no result for this call, so its outcome is unknown."),
    ],
  };
  if (!result) return running ? { ...step, icon: "spinner", tone: "live", tag: call.needsApproval ? "needs approval" : undefined } : { ...step, icon: "warning", tone: "warn", tag: "interrupted" };
  if (!result.success) {
    const mark = result.error === "denied" ? "ban" : "cross";
    return { ...step, icon: mark, tone: "bad", tag: spaced(result.error ?? "failed"), why: oneLine(result.observation), note: result.executed ? "" : "not run" };
  }
  const lines = result.source?.files?.reduce((sum, file) => sum + (file.lines?.length ?? 0), 0);
  return { ...step, tone: "call", note: lines ? counted(lines, "line") : undefined, tag: call.native ? "native" : undefined };
}

/** @param {{approved: boolean, asked: boolean, by?: string}} approval */
function deciderOf({ approved, asked, by }) {
  if (by || approved) return `${approved ? "approved" : "refused"} by ${by === "owner" ? "the owner" : (by?.replace(":", " ") ?? "a person")}`;
  return asked ? "a person was asked, and did not say yes" : "there was nobody to ask";
}

/** @type {Record<string, (data: any, source: Source, tree?: Part) => Step>} */
const STEPS = {
  "turn.started": (data) => ({ icon: "child", title: "Report", summary: oneLine(data.question), body: () => field("Shown to the model", data.question) }),
  "context.compiled": (data) => ({
    icon: "text", title: "Prompt",
    summary: [counted(data.tools?.length ?? 0, "tool"), data.mode && `${data.mode} mode`, data.window && `window of ${grouped(data.window)} tokens`].filter(Boolean).join(", "),
    body: () => [field("System prompt", data.system), field("Tools offered", data.tools?.map((/** @type {Tool} */ tool) => tool.name).join("\n") || "(none)")],
  }),
  "context.trimmed": (data) => ({
    icon: "text", title: "Trimmed", summary: "Older results left the prompt, and stay in the record",
    body: data.digest && (() => field("What the model is still told", data.digest.join("\n"))),
  }),
  "model.reply": (data) => ({
    icon: "model", title: "Model", ms: data.ms, tone: data.fault && "warn", tag: data.fault ? spaced(data.fault) : data.model && "fallback",
    summary: oneLine(data.text) || (data.calls ? `Asks for ${counted(data.calls.length, "call")}` : ""),
    note: data.usage.inputTokens + data.usage.outputTokens > 0 ? `${grouped(data.usage.inputTokens)} → ${grouped(data.usage.outputTokens)} tokens` : "",
    body: () => [
      field("Answered by", data.model), field("Thinking", data.thinking), field("Text", data.text),
      field("Calls", data.calls?.map((/** @type {any} */ call) => `${call.name} ${pairs(call.args)}`).join("\n")),
      field("As written", data.raw), !data.text && !data.calls && !data.raw && field("Text", "(nothing)"),
    ],
  }),
  "model.notice": (data) => ({ icon: "redo", title: "Notice", summary: oneLine(data.text), body: () => field("Shown to the model", data.text) }),
  "tool.approval": (data) => ({
    icon: "person", title: "Approval", tone: data.approved ? "" : "bad", tag: data.approved ? "approved" : "refused",
    summary: `Call ${data.toolCallId}: ${deciderOf(data)}`,
  }),
  "tool.search": (data) => ({ icon: "search", title: "Tool search", summary: oneLine(data.query), body: () => field("Shown to the model", data.observation) }),
  "message.imported": (data) => ({
    icon: "text", title: `Imported ${data.role} message`, summary: oneLine(data.text), body: () => field("From the client’s own history, so no evidence", data.text),
  }),
  "child.spawned": (data, source) => ({
    icon: "child", title: "Child started", summary: oneLine(data.task), note: data.agent,
    body: () => [field("Task", data.task), field("Session", sessionLink(source, data.childSessionKey))],
  }),
  "child.reported": (data, source) => ({
    icon: "child", title: "Child ended", tone: data.status === "ok" ? "" : "bad", tag: data.status === "ok" ? undefined : data.status,
    summary: `${STANDINGS[data.verdict]?.label ?? "No verdict"}, with ${counted(data.lines?.length ?? 0, "checked citation")}`,
    body: () => [
      data.lines?.map((/** @type {Citation} */ lines) => field("Lines handed over", `${lines.path}:${lines.start}\n${lines.text}`)),
      field("Session", sessionLink(source, data.childSessionKey)),
    ],
  }),
  "evidence.rechecked": (data) => ({
    icon: "eye", title: "Recheck", summary: `${counted(data.unchanged?.length ?? 0, "file")} read earlier found unchanged`,
    body: () => field("Unchanged", data.unchanged?.map((/** @type {Citation} */ file) => file.path).join("\n") || "(none)"),
  }),
  "evidence.lookup": (data) => ({
    icon: "search", title: "Look-up", summary: `${counted(Object.keys(data.found ?? {}).length, "name")} looked for in the project`,
    body: () => field("Names", Object.entries(data.found ?? {}).map(([name, found]) => `${name}: ${found ? "found" : "not found"}`).join("\n")),
  }),
  "answer.rejected": (data, _, tree = {}) => ({
    icon: "redo", title: "Draft rejected", tone: "warn", tag: spaced(data.verdict), summary: oneLine(data.problems?.[0]?.message ?? ""),
    body: () => [
      field("Draft", answerView(tree)),
      data.problems?.map((/** @type {Problem} */ problem) => callout("warn", withCode(problem.message))),
      field("Shown to the model", data.feedback),
    ],
  }),
};

/** An event of a kind that this file does not know is shown as it is. @param {Entry} entry @param {Source} source @returns {Step} */
export function stepOf({ type, data, tree }, source) {
  return STEPS[type]?.(data, source, tree) ?? { icon: "dot", title: type, summary: oneLine(pairs(data)), mono: true, body: () => field("Event", indented(data)) };
}
