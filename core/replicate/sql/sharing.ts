import { isDeepStrictEqual } from 'node:util';

import { fullName } from '../../catalog/table';
import { Failure, InputError } from '../../errors';
import type { TableSchema } from '../../pipeline/schema';
import { KeyList } from './keyList';
import type { Layout } from './layout';
import { digestOf, type LedgerEntry } from './ledger';
import type { KeyedChange } from './mirror';
import type { SqlTarget } from './target';

const COMMENT = 'Which source each row of a shared table is from, for n8n SAP HANA Replicate';

/** A ledger entry's place among the others of its target table. */
export interface Ownership {
	/** Its note in the list of owners. The table's first source has none, so its rows need no entry. */
	owner: string;
	/** Those whose rows become its own. */
	replaces: LedgerEntry[];
	/** Those that write the table beside it. */
	sharers: LedgerEntry[];
}

/** A workflow that is imported again has a new subscription for the very same rows. */
function deliversSameRows({ table, schema: theirs }: LedgerEntry, ours: TableSchema): boolean {
	const rowsOf = ({ system, origin }: TableSchema) => [
		system,
		origin?.condition,
		origin?.parameters,
	];
	return (
		fullName(table) === fullName(ours) &&
		(!theirs || isDeepStrictEqual(rowsOf(theirs), rowsOf(ours)))
	);
}

/** An entry that writes keeps its place. A newcomer takes that of one with its rows, or a new one. */
export function standingOf(
	entry: LedgerEntry,
	entries: LedgerEntry[],
	schema?: TableSchema,
	takesAll = false,
): Ownership {
	const others = entries.filter(({ id, writes }) => writes && id !== entry.id);
	const replaces = others.filter(
		(other) => takesAll || (!entry.writes && schema && deliversSameRows(other, schema)),
	);
	const sharers = others.filter((other) => !replaces.includes(other));
	const owner = entry.writes ? entry.owner : (replaces.at(0)?.owner ?? entry.id);
	return { owner: sharers.length > 0 ? owner : '', replaces, sharers };
}

const listName = ({ dialect }: SqlTarget, { table }: Layout): string =>
	dialect.ownName(`n8n_replicate_owners_${digestOf([table.name, table.key.length])}`);

export async function defineOwners(target: SqlTarget, layout: Layout): Promise<void> {
	await KeyList.define(target, listName(target, layout), layout.table.key, COMMENT);
}

/** Keeps the sources of a shared table from writing each other's rows. */
export class Owners {
	private constructor(
		private readonly target: SqlTarget,
		private readonly layout: Layout,
		private readonly standing: Ownership,
		readonly list: KeyList,
	) {}

	/** Nothing where no row can be told to be another source's. */
	static async open(
		target: SqlTarget,
		layout: Layout,
		standing: Ownership,
	): Promise<Owners | undefined> {
		if (standing.sharers.every(({ owner }) => owner === standing.owner)) return undefined;
		const list = await KeyList.find(target, listName(target, layout));
		if (list) return new Owners(target, layout, standing, list);
		throw new Failure(`A second source began to write ${layout.table.name} during this run`, {
			temporary: true,
		});
	}

	/** True for this source's rows. An owner is a digest, so it needs no escaping. */
	get ownRowsSql(): string {
		const [{ table }, { owner }] = [this.layout, this.standing];
		if (owner) return this.list.listsSql(table, `= '${owner}'`);
		return `NOT ${this.list.listsSql(table, "<> ''")}`;
	}

	/** Notes the keys as this source's. It refuses to overwrite another's row, and drops its delete. */
	async claim(changes: KeyedChange[]): Promise<KeyedChange[]> {
		const [{ table, current }, { owner }] = [this.layout, this.standing];
		const notes = await this.list.notesOf(changes.map(({ key }) => key));
		const unowned = changes.filter((_, at) => notes[at] !== owner);
		const rows = await this.target.reader(table, [], current).lookup(unowned.map(({ key }) => key));
		const foreign = new Set(unowned.filter((_, at) => rows[at]));
		const clash = [...foreign].find(({ change }) => change.state !== 'deleted');
		if (clash) throw this.refusal(clash, notes[changes.indexOf(clash)]);
		await this.list.note(
			unowned.filter((it) => !foreign.has(it)).map(({ key }) => [...key, owner]),
		);
		return changes.filter((change) => !foreign.has(change));
	}

	private refusal({ change: { key, last } }: KeyedChange, owner: string): InputError {
		const other = this.standing.sharers.find((sharer) => sharer.owner === owner);
		const from = other ? `${fullName(other.table)} (${other.source})` : 'another source';
		return new InputError(
			`The row ${JSON.stringify(key)} of ${last.schema}.${last.table} would overwrite a row of ${from} in the target table ${this.layout.table.name}`,
			'Give each source its own Target Schema or table name. If this source is to replace the other, set Rows That a Full Copy Did Not Bring to Remove for one full copy.',
		);
	}
}
