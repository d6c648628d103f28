// The list lives in the host's kv store, which is apart for each workspace and outlasts this process.
// Each item has a key of its own: two `berth` commands may run at once, and would overwrite a shared list.
import { randomUUID } from 'node:crypto';
import { request } from './rpc.mjs';

const get = async (key) => (await request('kv/get', { key })).value;

let lastChange = Promise.resolve();

/** Calls can overlap, so changes take turns: otherwise two items would get the same number. */
function change(edit) {
  const result = lastChange.then(async () => {
    const item = await edit();
    await showCount();
    return item;
  });
  lastChange = result.catch(() => {});
  return result;
}

export async function openItems() {
  const { keys } = await request('kv/list', { prefix: 'item/' });
  const items = await Promise.all(keys.map(get));
  return items.filter(Boolean).sort((a, b) => a.id - b.id);
}

export const add = (text) =>
  change(async () => {
    const item = { key: `item/${randomUUID()}`, id: ((await get('lastId')) ?? 0) + 1, text };
    await request('kv/set', { key: 'lastId', value: item.id });
    await request('kv/set', { key: item.key, value: item });
    return item;
  });

/** Resolves to the item, or to `undefined` if none that is open has this id. */
export const finish = (id) =>
  change(async () => {
    const item = (await openItems()).find((each) => each.id === id);
    if (item) await request('kv/delete', { key: item.key });
    return item;
  });

export async function showCount() {
  const { length } = await openItems();
  await show({ kind: 'set_status', status: length > 0 ? `${length} open` : '' });
}

/** A host with no screen refuses, and the list works all the same. */
export const show = (params) => request('ui/request', params).catch(() => {});
