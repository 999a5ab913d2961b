// Sends the import page's form, with the files that are chosen or dropped on it.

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
  /** @param {Chosen[]} files @param {HTMLButtonElement} [pressed] */
  const send = async (files, pressed) => {
    const form = importForm();
    if (!form || !(files.length || pressed)) return;
    const body = new FormData(form);
    body.delete("files");
    for (const { file, path } of files) body.append("files", file, path);
    if (pressed) body.append(pressed.name, pressed.value);
    await post(form.action, body);
    // What was typed in the meantime is not on the new page.
    for (const [name, value] of new FormData(form)) {
      const field = importForm()?.elements.namedItem(name);
      if (name !== "files" && value !== body.get(name) && field) Object.assign(field, { value });
    }
  };
  // Each request waits for the one before, whose answer has the ticket that it needs.
  let sent = Promise.resolve();
  /** @type {typeof send} */
  const add = (files, pressed) => {
    sent = sent.then(() => send(files, pressed));
    return sent;
  };

  // The browser's own POST would leave a page in the history that Back cannot show.
  document.addEventListener("submit", (event) => {
    if (event.target !== importForm() || !(event.submitter instanceof HTMLButtonElement)) return;
    event.preventDefault();
    add([], event.submitter);
  });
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
