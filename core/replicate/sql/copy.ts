import type { SqlRow } from '../../driver/session';
import type { ChangeEvent } from '../../pipeline/event';
import { position } from '../../pipeline/position';
import { tableSql } from './ddl';
import { KeyList } from './keyList';
import { timeOf, type KeyedChange } from './mirror';
import type { SqlTarget, TargetColumn } from './target';

const COMMENT = 'Keys of a full copy in progress. n8n SAP HANA Replicate drops this at its end';

/** Sorts two reads of one key. A repeated page may be cut differently, so the time comes first. */
const stampOf = (event: ChangeEvent): string => `${timeOf(event)} ${event.position}`;

/** Notes the keys in a copy's list, and gives the rows that it has not brought as recently before. */
export async function newlyCopied(list: KeyList, rows: KeyedChange[]): Promise<KeyedChange[]> {
	const known = await list.notesOf(rows.map(({ key }) => key));
	const [added, renewed]: SqlRow[][] = [[], []];
	const newer = rows.filter(({ key, change }, index) => {
		const stamp = stampOf(change.last);
		if (known[index] && stamp <= known[index]) return false;
		(known[index] ? renewed : added).push(key.concat(stamp));
		return true;
	});
	await list.note(renewed);
	await list.add(added);
	return newer;
}

/** The keys that one ledger entry's full copies have brought, in a list for each generation. */
export class CopyLists {
	private readonly prefix: string;

	constructor(
		private readonly target: SqlTarget,
		entryId: string,
	) {
		this.prefix = target.dialect.ownName(`n8n_replicate_copy_${entryId}_`);
	}

	async find(generation: number): Promise<KeyList | undefined> {
		return await KeyList.find(this.target, this.prefix + generation);
	}

	/** `mayCreate` is false once rows have come: a list begun then would lack their keys. */
	async define(generation: number, key: TargetColumn[], mayCreate: boolean): Promise<void> {
		await KeyList.define(
			this.target,
			this.prefix + generation,
			key,
			mayCreate ? COMMENT : undefined,
		);
	}

	/** Drops the lists of copies that have ended or were given up as of a position, or all lists. */
	async dropFinished(applied?: string): Promise<void> {
		const endOf = (name: string) => position(Number(name.slice(this.prefix.length)), 'copyEnd');
		await this.target.define(async () =>
			(await this.target.tablesStartingWith(this.prefix))
				.filter((name) => applied === undefined || endOf(name) <= applied)
				.map((name) => `DROP TABLE ${tableSql(this.target, name)}`),
		);
	}
}
