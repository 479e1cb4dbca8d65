// The token is kept in this origin's storage and sent as a header. A cookie would reach every port of the host.

const KEY = "memoryd.token";

/** @param {string | null} [token] */
export function authorization(token = localStorage.getItem(KEY)) {
  // Encoded, since a header cannot hold all that can be pasted.
  return { Authorization: `Bearer ${encodeURIComponent(token ?? "")}` };
}

/**
 * Whether `offered`, or else what is kept, lets the page in. Undefined if the server did not say.
 * @param {string} [offered]
 */
export async function signIn(offered) {
  const request = { method: "POST", headers: authorization(offered) };
  const response = await fetch("sign-in", request).catch(() => undefined);
  if (!response?.ok) return response?.status === 401 ? false : undefined;
  // A token for one use is exchanged for the one that lasts.
  if (offered) localStorage.setItem(KEY, (await response.json()).result.token ?? offered);
  return true;
}

/** Takes a link's token out of the address, and leaves for the form if no token is accepted. */
export async function enter() {
  const address = new URL(location.href);
  const offered = address.searchParams.get("token");
  if (offered !== null) {
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  }
  const accepted = offered ? await signIn(offered) : undefined;
  if (accepted || (await signIn()) !== false) return;
  if (accepted === false) address.searchParams.set("refused", "");
  location.replace(`sign-in.html${address.search}${address.hash}`);
  await new Promise(() => {});
}
