import { isDeepStrictEqual } from 'node:util';

import type { SqlRow } from '../../driver/session';
import type { ChangeEvent } from '../../pipeline/event';
import type { Json, JsonRow } from '../../values/json';
import type { NetChange } from '../net';
import { encodeFor, isIn, type TargetField } from './field';
import type { Layout, VersionFields } from './layout';
import { timeOf, type KeyedChange, type RowCounts } from './mirror';
import type { SqlTarget, TargetColumn, TargetTable } from './target';

const ID_LENGTH = 256;

/** A copied row keeps its id when it is read again with other values, so that id proves nothing. */
const idOf = ({ op, id }: ChangeEvent): string | null =>
	op === 'snapshot' || !id ? null : String(id).slice(-ID_LENGTH);

/**
 * Keeps a row for each version of a key. The primary key ends in `version_next`, which is 0 for a
 * key's latest version, open or closed. So one index lookup finds it, however long its past is.
 */
export class History {
	private readonly table: TargetTable;
	private readonly columns: TargetColumn[];
	/** Each column's place in the rows that are read and written. */
	private readonly places: Map<TargetColumn, number>;
	/** A latest version's row, after its key. */
	private readonly blank: SqlRow;
	private readonly counts = { upserted: 0, deleted: 0 };

	constructor(
		private readonly target: SqlTarget,
		private readonly layout: Layout,
		private readonly own: VersionFields,
	) {
		const key = [...layout.table.key, own.version_next.column];
		this.table = { ...layout.table, key };
		// All of them, since an old version must keep a column that the source has dropped.
		this.columns = layout.table.columns.filter((column) => !key.includes(column));
		this.blank = [0, ...this.columns.map(() => null)];
		this.places = new Map([...key, ...this.columns].map((column, at) => [column, at]));
	}

	/** Inside the caller's transaction. Counts the versions that were added, and closed by a delete. */
	async write(changes: KeyedChange[]): Promise<RowCounts> {
		const { target, table, columns } = this;
		const found = await target.reader(table, columns).lookup(changes.map(({ key }) => [...key, 0]));
		const [added, replaced]: SqlRow[][] = [[], []];
		const next = this.placeOf(this.own.version_next);
		changes.forEach((change, index) => {
			for (const row of this.versionsOf(change, found[index])) {
				(found[index] && Number(row[next]) === 0 ? replaced : added).push(row);
			}
		});
		await target.upsert(table, columns, replaced);
		await target.insert(table, columns, added);
		return this.counts;
	}

	/** The rows to write for one key. */
	private versionsOf({ key, change }: KeyedChange, stored?: SqlRow): Set<SqlRow> {
		const { own } = this;
		const rows = new Set<SqlRow>();
		let latest = stored;
		for (const event of this.unseen(change, stored)) {
			const open = latest?.[this.placeOf(own.valid_to)] === null ? latest : undefined;
			if (event.op === 'delete') {
				if (!open) continue;
				this.set(open, own.valid_to, this.timeAfter(open, event));
				this.set(open, own.version_change_id, idOf(event));
				rows.add(open);
				this.counts.deleted += 1;
				continue;
			}
			const next = open?.slice() ?? key.concat(this.blank);
			this.fill(next, change.key, event.after as JsonRow);
			if (open && this.layout.values.every((field) => this.same(open, next, field))) continue;
			const time = this.timeAfter(latest, event);
			const number = latest ? Number(this.read(latest, own.version_number)) + 1 : 1;
			this.set(next, own.valid_from, time);
			if (open) open[this.placeOf(own.valid_to)] = next[this.placeOf(own.valid_from)];
			if (latest) rows.add(this.set(latest, own.version_next, number));
			this.set(next, own.version_number, number);
			this.set(next, own.version_user, event.user ?? null);
			this.set(next, own.version_application_user, event.applicationUser ?? null);
			rows.add((latest = this.set(next, own.version_change_id, idOf(event))));
			this.counts.upserted += 1;
		}
		return rows;
	}

	/** A key's events in order. A repeated ODP delta has new positions, and only ids tell what is old. */
	private unseen(change: NetChange, stored?: SqlRow): ChangeEvent[] {
		const seen = stored?.[this.placeOf(this.own.version_change_id)];
		const events: ChangeEvent[] = [];
		for (let step: NetChange | undefined = change; step; step = step.earlier) {
			if (seen && idOf(step.last) === seen) break;
			events.push(step.last);
		}
		return events.reverse();
	}

	/** Changes made during a copy come after rows that were read later, and time must not run back. */
	private timeAfter(row: SqlRow | undefined, event: ChangeEvent): string {
		const { valid_from, valid_to } = this.own;
		const floor = row && (this.read(row, valid_to) ?? this.read(row, valid_from));
		const time = timeOf(event);
		return typeof floor === 'string' && floor > time ? floor : time;
	}

	private fill(row: SqlRow, key: JsonRow, after: JsonRow): void {
		for (const field of this.layout.values) {
			if (isIn(after, field)) row[this.placeOf(field)] = encodeFor(key, field, after[field.name]);
		}
	}

	private same(one: SqlRow, other: SqlRow, field: TargetField): boolean {
		const at = this.placeOf(field);
		return (
			one[at] === other[at] || isDeepStrictEqual(field.decode(one[at]), field.decode(other[at]))
		);
	}

	private read(row: SqlRow, field: TargetField): Json {
		return field.decode(row[this.placeOf(field)]);
	}

	private set(row: SqlRow, field: TargetField, value: Json): SqlRow {
		row[this.placeOf(field)] = field.encode(value);
		return row;
	}

	private placeOf({ column }: TargetField): number {
		return this.places.get(column) as number;
	}
}
