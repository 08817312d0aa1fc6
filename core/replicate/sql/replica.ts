import type { ChangeEvent } from '../../pipeline/event';
import type { JsonRow } from '../../values/json';
import { netChanges } from '../net';
import { newlyCopied } from './copy';
import { History } from './history';
import type { KeyList } from './keyList';
import type { Layout } from './layout';
import {
	entryWith,
	lockEntries,
	openLedger,
	readEntries,
	saveEntry,
	type LedgerEntry,
} from './ledger';
import { encodeKey, writeMirror, type RowCounts } from './mirror';
import { Owners, standingOf } from './sharing';
import type { SqlTarget } from './target';
import { isIntact, observe, WITNESS_KEYS } from './witness';

/** One source's rows in one target table, inside a transaction that holds the table's ledger rows. */
export class Replica {
	/** The last few that were written. */
	lastKeys?: JsonRow[];

	constructor(
		readonly target: SqlTarget,
		readonly layout: Layout,
		readonly owners?: Owners,
	) {}

	/** `copied` is the list of the copy that the events belong to. */
	async write(events: ChangeEvent[], copied?: KeyList): Promise<RowCounts & { skipped: number }> {
		const { target, layout, owners } = this;
		const names = layout.key.map(({ name }) => name);
		const all = netChanges(events, names).map((change) => ({
			key: encodeKey(layout, change.key),
			change,
		}));
		let due = copied ? await newlyCopied(copied, all) : all;
		if (owners) due = await owners.claim(due);
		const counts = layout.versions
			? await new History(target, layout, layout.versions).write(due)
			: await writeMirror(target, layout, due);
		// In a shared table, another source may take up a key that this one has deleted.
		const last = due
			.slice(-WITNESS_KEYS)
			.filter(({ change }) => !owners || change.state !== 'deleted');
		if (due.length > 0) this.lastKeys = last.map(({ change }) => change.key);
		return { ...counts, skipped: all.length - due.length };
	}
}

/** SQL that is true for the rows that exist now and are this entry's. The table takes no alias. */
export async function conditionOf(
	target: SqlTarget,
	entry: LedgerEntry | undefined,
	layout: Layout,
): Promise<string | undefined> {
	// Only an entry with a schema is sure to be in a ledger of today's format.
	const standing = entry?.schema && standingOf(entry, await readEntries(target, entry.targetTable));
	const owners = standing && (await Owners.open(target, layout, standing));
	return [layout.current, owners?.ownRowsSql].filter(Boolean).join(' AND ') || undefined;
}

function mending({ key: fields }: Layout, table: LedgerEntry['table'] | undefined) {
	const timestamp = new Date().toISOString();
	// A copy of this has a column named __proto__ as a field of its own.
	const blank = Object.fromEntries(fields.map(({ name }) => [name, null]));
	return (op: ChangeEvent['op'], row: JsonRow) => {
		const key: JsonRow = { ...blank };
		for (const { name } of fields) key[name] = row[name];
		return {
			op,
			schema: table?.schema,
			table: table?.name,
			key,
			after: row,
			timestamp,
		} as ChangeEvent;
	};
}

export type Write = (rows: JsonRow[], goneKeys: JsonRow[]) => Promise<RowCounts>;

/** Lets Repair write rows that come from no event, in one transaction, while pages wait. */
export async function hold<T>(
	target: SqlTarget,
	known: LedgerEntry | undefined,
	layout: Layout,
	work: (write: Write) => Promise<T>,
): Promise<T> {
	if (!known?.schema) await openLedger(target);
	return await target.transaction(async () => {
		const entries = await lockEntries(target, layout.table.name);
		const entry = known && entryWith(known.id, entries);
		const owners = entry && (await Owners.open(target, layout, standingOf(entry, entries)));
		const replica = new Replica(target, layout, owners);
		const wasIntact = await isIntact(target, layout, entry?.witness);
		const result = await work(async (rows, goneKeys) => {
			const event = mending(layout, entry?.table);
			const deletes = goneKeys.map((key) => event('delete', key));
			return await replica.write([...deletes, ...rows.map((row) => event('upsert', row))]);
		});
		if (entry && replica.lastKeys) {
			// The new witness would hide the damage from later pages, should Repair stop halfway.
			const needsRepair = entry.needsRepair || !wasIntact;
			const witness = await observe(target, layout, entry.witness?.keys ?? replica.lastKeys);
			await saveEntry(target, entry, { witness, needsRepair });
		}
		return result;
	});
}
