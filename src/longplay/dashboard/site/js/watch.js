// Under `longplay view`: asks each second whether the results have changed.
import { fetchFresh } from "./data.js";

export const status = { revision: null, playing: [] };

// Calls `action` a second after its last call has ended, while the page is in sight.
export async function eachSecond(signal, action) {
  while (!signal?.aborted) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (!document.hidden && !signal?.aborted) await action();
  }
}

export async function watch(onChange) {
  const link = document.getElementById("live-link");
  const look = async () => {
    const latest = await fetchFresh("status.json").catch(() => null);
    document.getElementById("connection").hidden = Boolean(latest);
    // Drawing the page again would close a list that the reader is choosing from.
    if (!latest || (CSS.supports("selector(:open)") && document.querySelector("select:open")))
      return;
    const hasChanged = status.revision !== null && latest.revision !== status.revision;
    Object.assign(status, latest);
    link.classList.toggle("playing", latest.playing.length > 0);
    if (hasChanged) await onChange();
  };
  link.hidden = false;
  await look();
  eachSecond(null, look);
}
