// Writes what has changed without a request to the URL, the forms and the page's links.

/** @typedef {Record<string, string>} Params an empty value removes its parameter */

/** @param {string} address @param {Params} params */
export function rewritten(address, params) {
  const url = new URL(address, location.href);
  for (const [name, value] of Object.entries(params)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url.href.replace(/%2C|%2F|%7E/g, decodeURIComponent);
}

/** @param {Params} params */
export function remember(params) {
  history.replaceState(null, "", rewritten(location.href, params));
  for (const link of document.querySelectorAll("a[data-carry]")) {
    link.setAttribute("href", rewritten(link.getAttribute("href") ?? "", params));
  }
  for (const form of document.querySelectorAll("form.controls")) {
    for (const [name, value] of Object.entries(params)) {
      if (name === "zoom") continue; // another chart starts whole
      form.querySelector(`input[name="${name}"]`)?.remove();
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
  }
}

/** Gives a link to a point or a sample the way back to this view as it now stands, with its legend and zoom. @param {string} address */
export function leadingBack(address) {
  const isDetail = /^\/points\/|[?&](eval|back)=/.test(address);
  if (!isDetail || address.startsWith("#") || document.body.matches(".embed")) return address;
  const isOnDetail = /^\/points\/|\/(evidence|jobs)\/|[?&]eval=/.test(location.pathname + location.search);
  const back = isOnDetail ? new URLSearchParams(location.search).get("back") : location.pathname + location.search;
  const LONGEST = 4000; // as the server allows
  return back && back.length <= LONGEST ? rewritten(address, { back }) : address;
}
