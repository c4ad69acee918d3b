// The gateway's HTTP API. Addresses are relative, so the viewer also works under a proxy's prefix.
import { parseExactly } from "./format.js";
import { setting } from "./theme.js";

let pass = setting("pass");

export const isSignedIn = () => pass !== "";

export class Refusal extends Error {
  /** @param {number} status is 0 when the gateway did not answer. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @typedef {{method?: string, body?: object, signal?: AbortSignal, accept?: string, secret?: string}} Options */

/** @param {string} path @param {Options} options */
async function send(path, { method = "GET", body, signal, accept = "application/json", secret }) {
  pass = setting("pass") || pass; // another tab may have signed in since
  const sent = secret ?? pass;
  const headers = { Authorization: `Bearer ${sent}`, Accept: accept, ...(body && { "Content-Type": "application/json" }) };
  const response = await fetch(path, { method, headers, signal, body: body && JSON.stringify(body), credentials: "omit", redirect: "error" }).catch((error) => {
    throw signal?.aborted ? error : new Refusal(0, "The gateway cannot be reached. Check that it is still running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && secret === undefined && sent === pass) forget("Your sign-in has ended. It lasts eight hours, or until the gateway stops.");
  const answer = await response.json().catch(() => undefined);
  throw new Refusal(response.status, answer?.error?.message ?? `The gateway answered with status ${response.status}.`);
}

/** @param {string} path @param {Options} options */
export async function request(path, options = {}) {
  return parseExactly(await (await send(path, options)).text());
}

/**
 * Yields server-sent events. EventSource cannot send a bearer.
 * @param {string} path @param {Options} options @returns {AsyncGenerator<{name: string, data: any}>}
 */
export async function* stream(path, options) {
  const { body } = await send(path, { ...options, accept: "text/event-stream" });
  const reader = /** @type {NonNullable<typeof body>} */ (body).pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let text = "", chunk; !(chunk = await reader.read()).done; ) {
      const messages = (text + chunk.value).split("\n\n");
      text = messages.pop() ?? "";
      for (const lines of messages.map((message) => message.split("\n"))) {
        const [name, data] = ["event: ", "data: "].map((field) => lines.find((line) => line.startsWith(field))?.slice(field.length));
        if (name === "error" && data) throw new Refusal(500, JSON.parse(data).error.message);
        if (name && data) yield { name, data: parseExactly(data) };
      }
    }
  } finally {
    reader.cancel().catch(() => {}); // it fails only if the stream has failed already
  }
}

/** Trades a token or a single-use code for a pass, which is all that the browser keeps. @param {string} secret */
export async function signIn(secret) {
  if (!/^[ -~]+$/.test(secret)) throw new Refusal(401, "not a token");
  pass = setting("pass", (await request("viewer/pass", { method: "POST", secret })).pass);
}

export async function signOut() {
  await request("viewer/pass", { method: "DELETE" }).catch(() => {}); // a gateway that is gone has forgotten it too
  forget("");
}

/** @param {string} why */
function forget(why) {
  pass = setting("pass", "");
  dispatchEvent(new CustomEvent("signedout", { detail: why }));
}

/** @param {string} key */
export const sessionHref = (key) => `#/sessions/${encodeURIComponent(key)}`;

/** Waits, and goes on waiting while the tab is hidden. @param {number} ms @param {AbortSignal} signal */
export async function rest(ms, signal) {
  do await new Promise((resolve) => setTimeout(resolve, ms));
  while (document.hidden && !signal.aborted);
}
