// Fetches the site's data. Addresses are relative, so the site works in any folder.
const ROOT = "data/benchmarks/site/";
const MOST_KEPT = 200;
const kept = new Map();

export const urlOf = (path) => ROOT + path;

export async function fetchFresh(path) {
  const response = await fetch(urlOf(path), { cache: "no-cache" }).catch(() => {
    throw new Error(`The server did not answer for ${urlOf(path)}.`);
  });
  if (!response.ok) throw new Error(`${urlOf(path)} is not there (status ${response.status}).`);
  return response.json().catch(() => {
    throw new Error(`${urlOf(path)} is damaged.`);
  });
}

export function load(path) {
  if (!kept.has(path)) {
    const content = fetchFresh(path);
    content.catch(() => kept.delete(path));
    kept.set(path, content);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  }
  return kept.get(path);
}

export function forget(isStale) {
  for (const path of kept.keys()) if (isStale(path)) kept.delete(path);
}

// A key comes from the address bar, and must not lead a request elsewhere.
export function checked(key) {
  if (!/^[0-9a-f]+$/.test(key ?? "")) throw new Error("This link is incomplete or mistyped.");
  return key;
}
