// Writes what has changed without a request to the URL, the forms and the page's links.

/** @param {Record<string, string>} params an empty value removes its parameter */
export function remember(params) {
  /** @param {string} address */
  const rewritten = (address) => {
    const url = new URL(address, location.href);
    for (const [name, value] of Object.entries(params)) {
      if (value) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    return url.href.replace(/%2C|%2F|%7E/g, decodeURIComponent);
  };
  history.replaceState(null, "", rewritten(location.href));
  for (const link of document.querySelectorAll("a[data-carry]")) {
    link.setAttribute("href", rewritten(link.getAttribute("href") ?? ""));
  }
  for (const form of document.querySelectorAll("form.controls")) {
    for (const [name, value] of Object.entries(params)) {
      if (name === "zoom") continue; // another chart starts whole
      form.querySelector(`input[name="${name}"]`)?.remove();
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
  }
}
