// The gateway's HTTP API. Addresses are relative, so the viewer also works under a proxy's prefix.
import { parseExactly } from "./format.js";
import { currentPass, expire, keepPass, revocations, revoked } from "./pass.js";

const REVOKE_RETRY_MS = 3000;

export class Refusal extends Error {
  /** @param {number} status is 0 when the gateway did not answer. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @typedef {{method?: string, body?: object, signal?: AbortSignal, headers?: Record<string, string>, secret?: string}} Options */

/** @param {string} path @param {Options} options @returns {Promise<Response>} */
async function send(path, options) {
  const { method = "GET", body, signal, secret } = options;
  const bearer = secret ?? currentPass()?.pass;
  if (!bearer) throw new Refusal(401, "Nobody is signed in.");
  const isJSON = body && !(body instanceof Blob);
  const headers = { Authorization: `Bearer ${bearer}`, ...(isJSON && { "Content-Type": "application/json" }), ...options.headers };
  const response = await fetch(path, { method, headers, signal, body: isJSON ? JSON.stringify(body) : body, credentials: "omit", redirect: "error" }).catch((error) => {
    throw signal?.aborted ? error : new Refusal(0, "The gateway cannot be reached. Check that it is still running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && secret === undefined) {
    if (bearer !== currentPass()?.pass) return send(path, options); // another tab has renewed it
    expire();
  }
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
  const { body } = await send(path, { ...options, headers: { ...options.headers, Accept: "text/event-stream" } });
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
  keepPass(await request("viewer/pass", { method: "POST", secret }));
  await revokeOldPasses();
}

export async function signOut() {
  keepPass(undefined);
  await revokeOldPasses();
}

let revokeTimer = 0;

/** Ends the passes that this browser has given up, and goes on trying while the gateway is away. */
export async function revokeOldPasses() {
  for (const digest of revocations()) {
    const status = await request("viewer/pass", { method: "DELETE", secret: digest }).then(() => 200, (error) => error.status);
    if (status === 200 || status === 401) revoked(digest);
  }
  clearTimeout(revokeTimer);
  if (revocations().length > 0) revokeTimer = setTimeout(revokeOldPasses, REVOKE_RETRY_MS);
  dispatchEvent(new CustomEvent("revoking", { detail: revocations().length > 0 }));
}

/** Waits, and goes on waiting while the tab is hidden. The named event ends it early. @param {number} ms @param {AbortSignal} signal @param {string} wake */
export async function rest(ms, signal, wake) {
  const over = new AbortController();
  await new Promise((resolve) => {
    for (const name of [wake, "visibilitychange"]) addEventListener(name, () => document.hidden || resolve(undefined), { signal: over.signal });
    signal.addEventListener("abort", resolve, { signal: over.signal });
    setTimeout(() => document.hidden || resolve(undefined), ms);
  });
  over.abort();
}
