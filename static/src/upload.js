// Sends the files that are chosen or dropped on the import page for a preview.

/** @typedef {{ file: File, path: string }} Chosen */

/**
 * Gives a dropped file, or all the files of a dropped folder, under their paths.
 * @param {FileSystemEntry} entry
 * @returns {Promise<Chosen[]>}
 */
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  while (true) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const inner of batch) files.push(...(await filesIn(inner)));
  }
}

const importForm = () => /** @type {HTMLFormElement | null} */ (document.querySelector("form.import"));

/** @param {(address: string, body: FormData) => Promise<void>} post */
export function connectUpload(post) {
  /** @param {Chosen[]} files */
  const send = async (files) => {
    const form = importForm();
    if (!form || !files.length) return;
    const body = new FormData(form);
    body.delete("files");
    for (const { file, path } of files) body.append("files", file, path);
    await post(form.action, body);
    // What was typed while the files were on their way is not on the new page.
    for (const [name, value] of new FormData(form)) {
      const field = importForm()?.elements.namedItem(name);
      if (name !== "files" && value !== body.get(name) && field) Object.assign(field, { value });
    }
  };
  // A choice waits for the one before, whose answer has the ticket that it adds to.
  let sent = Promise.resolve();
  /** @param {Chosen[]} files */
  const add = (files) => {
    sent = sent.then(() => send(files));
  };

  document.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement) || !target.files) return;
    add([...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    target.value = "";
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, async (event) => {
      if (!importForm()) return;
      event.preventDefault();
      document.getElementById("drop")?.classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      // The items are gone after the first await, so they are all read first.
      const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
      const files = [];
      for (const { entry, file } of dropped) {
        if (entry) files.push(...(await filesIn(entry)));
        else if (file) files.push({ file, path: file.name });
      }
      add(files);
    });
  }
}
