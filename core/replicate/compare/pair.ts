import type { Table } from '../../catalog/table';
import type { Session, SqlRow } from '../../driver/session';
import { InputError } from '../../errors';
import type { TableSchema } from '../../pipeline/schema';
import { hanaHash } from '../../sources/table/checksum';
import type { JsonRow } from '../../values/json';
import { mapColumns, type Mapping } from '../mapping';
import { isText } from '../sql/capacity';
import { tableSql } from '../sql/ddl';
import type { TargetField } from '../sql/field';
import type { Layout } from '../sql/layout';
import type { ApplySettings, LedgerEntry } from '../sql/ledger';
import { conditionOf } from '../sql/replica';
import type { KeyedReader, SqlTarget } from '../sql/target';
import { expectedColumn } from './expected';
import { HashedTable, type HashedColumn, type SideName } from './hashed';
import { SourceTable } from './source';

/** What a target table should hold: a selection of a source table, under a mapping. */
export interface Subject extends Partial<ApplySettings> {
	table: Table;
	schema: TableSchema;
	mapping: Mapping;
	/** Absent when no subscription writes the source to this target. */
	entry?: LedgerEntry;
	/** The source credential has another address than the trigger's. */
	isOtherSystem?: boolean;
}

/** The columns that go to the target. */
export async function openSource(session: Session, subject: Subject): Promise<SourceTable> {
	const { table, schema, mapping } = subject;
	return await SourceTable.open(session, table, {
		...schema,
		columns: mapColumns(mapping, schema),
	});
}

/** A conversion that fails has no result, and so no equal on the other side. */
export function attempt<T>(convert: () => T): T | undefined {
	try {
		return convert();
	} catch {
		return undefined;
	}
}

/** Asks both databases at once. A failure waits for the other, whose connection is still in use. */
export async function onBoth<T>(ask: (side: SideName) => Promise<T>): Promise<Record<SideName, T>> {
	const [source, target] = [ask('source'), ask('target')];
	await Promise.allSettled([source, target]);
	return { source: await source, target: await target };
}

/** A source table and the target table that should equal it. */
export class Pair {
	/** In the order of the source's key. */
	readonly keyFields: TargetField[];
	readonly hashed: Record<SideName, HashedTable>;

	static async open(
		{ table, entry }: Subject,
		source: SourceTable,
		target: SqlTarget,
		layout: Layout,
	): Promise<Pair> {
		refuseUntraceableKey(layout);
		const keys = await SourceTable.open(source.session, table, {
			...source.schema,
			columns: source.key,
		});
		return new Pair(source, keys, target, layout, await conditionOf(target, entry, layout));
	}

	private constructor(
		readonly source: SourceTable,
		/** Reads the key alone. */
		readonly sourceKeys: SourceTable,
		readonly target: SqlTarget,
		readonly layout: Layout,
		/** True for the target's rows that count. */
		private readonly condition?: string,
	) {
		const { hash, quote, parameter } = target.dialect;
		const held = ({ name, column }: TargetField): HashedColumn => {
			const [sql, type] = [quote(column.name), column.type.like];
			return { name, sql, type, text: hash.text(sql, type) };
		};
		this.keyFields = source.key.flatMap(({ name }) => layout.key.filter((it) => it.name === name));
		this.hashed = {
			source: new HashedTable({
				name: 'source',
				hash: hanaHash,
				parameter: () => '?',
				from: source.from,
				condition: source.condition,
				key: this.keyFields.map((field) => expectedColumn(source, field)),
				values: layout.values.map((field) => expectedColumn(source, field)),
				query: async (sql, values) => (await source.session.query(sql, values)).rows,
			}),
			target: new HashedTable({
				name: 'target',
				hash,
				parameter,
				from: tableSql(target, layout.table.name),
				condition,
				key: layout.key.map(held),
				values: layout.values.map(held),
				// A transaction carries the settings that fix how values are printed.
				query: async (sql, values) =>
					await target.transaction(async () => await target.query(sql, values)),
			}),
		};
	}

	/** Only inside a transaction. */
	reader(fields: TargetField[]): KeyedReader {
		const columns = fields.map(({ column }) => column);
		return this.target.reader(this.layout.table, columns, this.condition);
	}

	keyOf(row: JsonRow): JsonRow {
		return Object.fromEntries(this.keyFields.map(({ name }) => [name, row[name]]));
	}

	/** Undefined for a key that the target cannot hold. */
	targetKeyOf(row: JsonRow): SqlRow | undefined {
		return attempt(() => this.layout.key.map(({ name, encode }) => encode(row[name])));
	}

	/** The same rows' keys on both sides, as far as the target can hold them. */
	async onBothSides(source: SqlRow[]): Promise<Record<SideName, SqlRow[]>> {
		const keys = (await this.sourceKeys.convert(source)).map(({ row }) => this.targetKeyOf(row));
		return { source, target: keys.filter((key) => key !== undefined) };
	}

	/** The key of a target row, as in an item. */
	decodeKey(stored: SqlRow): JsonRow {
		return Object.fromEntries(
			this.layout.key.map(({ name, decode }, at) => [name, decode(stored[at])]),
		);
	}
}

/** A uuid stands for several spellings, so a row that is there could count as extra. */
function refuseUntraceableKey({ key }: Layout): void {
	const converted = key.find(({ type, column }) => isText(type) && !isText(column.type.like));
	if (!converted) return;
	throw new InputError(
		`The key column ${converted.name} is text in the source and ${converted.column.type.sql} in the target, so target rows cannot be traced back`,
		'Give the target column a text type.',
	);
}
