// The list lives in the host's kv store, which is apart for each workspace and outlasts this process.
import { request } from './rpc.mjs';

let lastChange = Promise.resolve();

async function load() {
  const { value } = await request('kv/get', { key: 'list' });
  return value ?? { lastId: 0, items: [] };
}

/** Calls can overlap, so changes take turns: otherwise one would overwrite another. */
function change(edit) {
  const result = lastChange.then(async () => {
    const list = await load();
    const item = edit(list);
    await request('kv/set', { key: 'list', value: list });
    await showCount();
    return item;
  });
  lastChange = result.catch(() => {});
  return result;
}

export const openItems = async () => (await load()).items;

export const add = (text) =>
  change((list) => {
    const item = { id: ++list.lastId, text };
    list.items.push(item);
    return item;
  });

/** Resolves to the item, or to `undefined` if none that is open has this id. */
export const finish = (id) =>
  change((list) => {
    const item = list.items.find((each) => each.id === id);
    list.items = list.items.filter((each) => each !== item);
    return item;
  });

export async function showCount() {
  const { length } = await openItems();
  await show({ kind: 'set_status', status: length > 0 ? `${length} open` : '' });
}

/** A host with no screen refuses, and the list works all the same. */
export const show = (params) => request('ui/request', params).catch(() => {});
