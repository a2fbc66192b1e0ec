// Asking the host, with the key if there is one. It lasts as long as the tab.

const NAME = "mordant.key";

export const hasKey = () => sessionStorage.getItem(NAME) !== null;

/** Why the last key was dropped. */
export let refusal = "";

/** @param {string} key */
export function setKey(key) {
  refusal = "";
  // A header is bytes.
  sessionStorage.setItem(NAME, String.fromCharCode(...new TextEncoder().encode(key.trim())));
}

/** Takes a key from the link that `serve` prints, and keeps it out of the address bar. */
export function takeKeyFromLink() {
  if (!location.hash.startsWith("#key=")) return;
  setKey(location.hash.slice("#key=".length));
  history.replaceState(null, "", location.pathname);
}

/** Gives nothing if the host has no such thing. @param {string} path @param {Record<string, string | number>} query */
export async function get(path, query = {}) {
  const key = sessionStorage.getItem(NAME);
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  const headers = new Headers(key === null ? {} : { Authorization: `Bearer ${key}` });
  const response = await fetch(`${path}?${search}`, { headers, signal: AbortSignal.timeout(path === "stats" ? 4000 : 10000) });
  if (response.ok) return response;
  if (response.status === 404) return null;
  const { error } = await response.json();
  if ([401, 429].includes(response.status) && key !== null && sessionStorage.getItem(NAME) === key) {
    sessionStorage.removeItem(NAME);
    refusal = `The host says: ${error}.`;
    return get(path, query);
  }
  throw new Error(error);
}

/** @param {string} path @param {Record<string, string | number>} query */
export const getJson = async (path, query = {}) => (await get(path, query))?.json();

/** Has `work` run now, or once more if it is running: never twice at once. @param {() => Promise<void>} work */
export function serially(work) {
  let wanted = 0;
  return async () => {
    if (wanted++ > 0) return;
    for (; wanted > 0; wanted = Math.min(wanted - 1, 1)) await work().catch(console.warn);
  };
}
