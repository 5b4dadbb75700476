"use strict";

const PAUSE_MILLIS = 2000;
const PATIENCE_MILLIS = 8000;

async function refresh() {
  // Not the whole address: fetch refuses one that holds a login.
  const response = await fetch(location.origin + location.pathname, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
  if (!response.ok) {
    throw new Error(response.statusText);
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.querySelector("main").replaceWith(page.querySelector("main"));
}

async function keepRefreshing() {
  // Replacing the page would drop a selection that is about to be copied.
  if (!document.hidden && getSelection().isCollapsed) {
    document.getElementById("lost").hidden = await refresh().then(() => true, () => false);
  }
  setTimeout(keepRefreshing, PAUSE_MILLIS);
}

setTimeout(keepRefreshing, PAUSE_MILLIS);
