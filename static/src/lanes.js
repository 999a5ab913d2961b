// Sorts a trace into lanes: one for each replay of a conversation, with its sub-agents in rows under it.

/**
 * This mirrors server/internal/api/overtime.go.
 * @typedef {{conversation: string, session: string, parent_session: string | null, turn: number, depth: number, warmup: boolean,
 *   cancelled: boolean, error: string | null, start_s: number, end_s: number, ttft: number | null, itl: number | null,
 *   input_tokens: number | null, output_tokens: number | null}} Request
 *
 * @typedef {Request[]} Row requests by start, of which none overlap
 * @typedef {{name: string, from: number, to: number, rows: Row[]}} Lane
 */

/** Puts each of some runs of requests in the first row that is free by then. @param {Row[]} runs by start */
function pack(runs) {
  /** @type {Row[]} */
  const rows = [];
  for (const run of runs) {
    const row = rows.find((each) => each[each.length - 1].end_s <= run[0].start_s);
    if (row) for (const request of run) row.push(request);
    else rows.push([...run]);
  }
  return rows;
}

/** @template Item @param {Item[]} items @param {(item: Item) => string} keyOf */
function groupBy(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @param {Request[]} requests by start @returns {Lane[]} */
export function lanesOf(requests) {
  const sessions = groupBy(requests, ({ session }) => session);
  /** @param {Request[]} session */
  const rootOf = ([first]) => {
    let request = first;
    // Counting the steps ends a circle of parents.
    for (let steps = 0; request.parent_session && steps < 100; steps++) {
      const parent = sessions.get(request.parent_session);
      if (!parent) return request.parent_session;
      [request] = parent;
    }
    return request.session;
  };
  /** @param {Request[][]} some sessions */
  const rowsOf = (some) => {
    const runs = some.flatMap((session) => pack(session.map((request) => [request])));
    return pack(runs.sort((a, b) => a[0].start_s - b[0].start_s));
  };
  return [...groupBy([...sessions.values()], rootOf).values()].map((family) => {
    const rows = [...rowsOf(family.filter(([{ depth }]) => depth === 0)), ...rowsOf(family.filter(([{ depth }]) => depth !== 0))];
    const [[first]] = family;
    const to = rows.reduce((latest, row) => Math.max(latest, row[row.length - 1].end_s), first.start_s);
    return { name: first.conversation.split("::sa:")[0], from: first.start_s, to, rows };
  });
}
