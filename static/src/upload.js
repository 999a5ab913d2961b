// Sends the files that are chosen or dropped on the import page for a preview.

/**
 * Adds a dropped file, or all the files of a dropped folder, under their paths.
 * @param {FormData} body
 * @param {FileSystemEntry} entry
 */
async function addDropped(body, entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return body.append("files", file, entry.fullPath.slice(1));
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  while (true) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return;
    for (const inner of batch) await addDropped(body, inner);
  }
}

/** @param {(address: string, body: FormData) => void} post */
export function connectUpload(post) {
  document.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement && target.form && target.type === "file") post(target.form.action, new FormData(target.form));
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, async (event) => {
      const form = document.querySelector("form.import");
      if (!(form instanceof HTMLFormElement)) return;
      event.preventDefault();
      document.getElementById("drop")?.classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      const body = new FormData(form);
      body.delete("files");
      // The items are gone after the first await, so they are all read first.
      const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
      for (const { entry, file } of dropped) {
        if (entry) await addDropped(body, entry);
        else if (file) body.append("files", file);
      }
      post(form.action, body);
    });
  }
}
