import { Refusal, signIn } from "./api.js";
import { callout, fill, h } from "./dom.js";
import { reason } from "./format.js";
import { holderOf, sharedPass } from "./pass.js";
import { brand } from "./theme.js";

/** @param {string} why says what brought the reader here, if anything did. @param {() => void} done @param {AbortSignal} signal */
export function signInPage(why, done, signal) {
  const status = h("div", { role: "alert" }, why && callout("warn", why));
  const [unrevoked, offer] = [h("div", { role: "status" }), h("div")];
  const token = h("input", { id: "token", type: "password", autocomplete: "off", required: true });

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    try {
      await signIn(token.value.trim());
      done();
    } catch (error) {
      fill(status, callout("bad", error instanceof Refusal && error.status === 401 ? "This gateway does not know that token." : reason(error)));
      token.select();
    }
  }

  function offerSharedPass() {
    const shared = sharedPass();
    fill(offer, shared?.pass && h("button", { onclick: done }, `Continue as ${holderOf(shared)}`));
  }

  offerSharedPass();
  addEventListener("storage", offerSharedPass, { signal });
  addEventListener("revoking", (event) => fill(unrevoked, /** @type {CustomEvent} */ (event).detail && callout("warn",
    "This browser has forgotten its pass, but the gateway could not be told to end it. Keep this page open, and it will go on trying.")), { signal });
  document.title = "Sign in · Spoor";
  return h("main", "signin",
    h("h1", "", brand()), status, unrevoked, offer,
    h("p", "", "To sign in, run this where the gateway runs:"),
    h("pre", "", "spoor sessions open"),
    h("form", { onsubmit: submit },
      h("label", { for: "token" }, "Or paste a token"),
      h("div", "pair", token, h("button", "primary", "Sign in")),
      h("p", "aside", "It is ", h("code", "", "gateway.auth.token"), " in the config, or else in ", h("code", "", "~/.spoor/gateway.token"), ". The browser does not keep it.")));
}
