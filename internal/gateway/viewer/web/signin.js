import { Refusal, signIn } from "./api.js";
import { callout, fill, h } from "./dom.js";
import { reason } from "./format.js";
import { brand } from "./theme.js";

/** @param {string} why says what brought the reader here, if anything did. @param {() => void} done */
export function signInPage(why, done) {
  const status = h("div", { role: "alert" }, why && callout("warn", why));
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

  document.title = "Sign in · Spoor";
  return h("main", "signin",
    h("h1", "", brand()), status,
    h("p", "", "To sign in, run this where the gateway runs:"),
    h("pre", "", "spoor sessions open"),
    h("form", { onsubmit: submit },
      h("label", { for: "token" }, "Or paste a token"),
      h("div", "pair", token, h("button", "primary", "Sign in")),
      h("p", "aside", "It is ", h("code", "", "gateway.auth.token"), " in the config, or else in ", h("code", "", "~/.spoor/gateway.token"), ". The browser does not keep it.")));
}
