import { fullName, type Table } from '../../catalog/table';
import { maskedColumns } from '../../catalog/masks';
import { Converter } from '../../dictionary/converter';
import type { ResultColumn, Session, SqlRow } from '../../driver/session';
import { InputError } from '../../errors';
import type { TableSchema } from '../../pipeline/schema';
import { readPage, type PageLimits } from '../../sources/table/pages';
import { fromSql } from '../../sources/table/from';
import { parseCondition, whereAll } from '../../sql/condition';
import { quote } from '../../sql/identifier';
import { keyIn } from '../../sql/keyIn';
import { afterKey } from '../../sql/keyset';
import type { JsonRow } from '../../values/json';
import { rowReader } from '../../values/read';
import { valueWriter } from '../../values/write';
import { bindable } from './hashed';

/** A source row as the trigger would deliver it, and its key as it is stored. */
export interface ComparedRow {
	key: SqlRow;
	row: JsonRow;
}

const quoted = (columns: ResultColumn[]): string[] => columns.map(({ name }) => quote(name));

/** Reads some columns of the source as they are now, under a trigger's selection. */
export class SourceTable {
	/** With today's types. */
	readonly schema: TableSchema;
	readonly from: string;
	readonly condition?: string;
	readonly key: ResultColumn[];
	/** The stored columns, then those that converting them takes. */
	private readonly list: string[];
	private readonly read: (row: SqlRow) => JsonRow;

	/** Columns that the table has lost are left out. */
	static async open(session: Session, table: Table, schema: TableSchema): Promise<SourceTable> {
		const stored = schema.columns.flatMap(
			({ name }) => table.columns.find((it) => it.name === name) ?? [],
		);
		await refuseUnreadable(session, { ...table, columns: stored }, schema.key);
		const request = { table, columns: stored, key: schema.key };
		const converter = schema.origin?.sapValues && (await Converter.open(session, request));
		return new SourceTable(session, schema, stored, converter);
	}

	private constructor(
		readonly session: Session,
		schema: TableSchema,
		readonly stored: ResultColumn[],
		readonly converter?: Converter,
	) {
		const labels = new Map(schema.columns.map(({ name, label }) => [name, label]));
		const columns = (converter?.columns ?? stored).map(({ name, type }) => ({
			name,
			type,
			label: labels.get(name),
		}));
		this.schema = { ...schema, columns };
		this.from = fromSql(schema, schema.origin?.parameters);
		// It came in an item, where anyone could have written it.
		this.condition = parseCondition(schema.origin?.condition ?? '');
		this.key = schema.key.flatMap((name) => stored.filter((column) => column.name === name));
		this.list = [...quoted(stored), ...(converter?.extra.map(quote) ?? [])];
		this.read = rowReader(columns, schema.values);
	}

	/** The rows that exist, in key order. `key` may be other SQL than the key's columns. */
	async lookup(keys: SqlRow[], key = quoted(this.key)): Promise<ComparedRow[]> {
		const rows: SqlRow[] = [];
		for (const { sql, values } of keyIn(key, keys)) {
			rows.push(...(await this.session.query(this.select(sql), values)).rows);
		}
		return await this.convert(rows);
	}

	/** The next rows in key order. */
	async page(after: SqlRow | undefined, limits: PageLimits): Promise<ComparedRow[]> {
		const range = after && afterKey(this.schema.key, after);
		const types = this.stored.map(({ type }) => type);
		const query = { sql: this.select(range?.sql), values: range?.values ?? [], types };
		return await this.convert((await readPage(this.session, query, limits)).rows);
	}

	/** Every stored key that an item's key can stand for. None, if the columns cannot hold it. */
	storedKeys(key: JsonRow): SqlRow[] {
		const columns = this.key.flatMap(({ name }) =>
			this.schema.columns.filter((it) => it.name === name),
		);
		let values: SqlRow;
		try {
			values = columns.map(({ name, type }) => valueWriter(type)(key[name]));
		} catch {
			return [];
		}
		return (this.converter?.storedKeys(values) ?? [values]).map((it) => bindable(this.key, it));
	}

	checkedKey(values: SqlRow): SqlRow {
		const key = bindable(this.key, values);
		if (!key.includes(null)) return key;
		throw new InputError(
			`${fullName(this.schema)} has NULL in the key column ${this.key[key.indexOf(null)].name}`,
			"Such rows cannot be replicated. Leave them out with the trigger's filter.",
		);
	}

	private select(condition?: string): string {
		const where = whereAll([this.condition, condition]);
		return `SELECT ${this.list} FROM ${this.from}${where} ORDER BY ${quoted(this.key)}`;
	}

	async convert(stored: SqlRow[]): Promise<ComparedRow[]> {
		const places = this.key.map((column) => this.stored.indexOf(column));
		const rows = (await this.converter?.convert(this.session, stored))?.rows ?? stored;
		return rows.map((row, index) => ({
			key: this.checkedKey(places.map((at) => stored[index][at])),
			row: this.read(row),
		}));
	}
}

async function refuseUnreadable(session: Session, table: Table, key: string[]): Promise<void> {
	const lost = key.find((name) => !table.columns.some((column) => column.name === name));
	if (lost !== undefined) {
		throw new InputError(
			`${fullName(table)} no longer has the key column ${lost}`,
			'Give the trigger other Key Columns, and reload the table.',
		);
	}
	const masked = await maskedColumns(session, table);
	if (masked.length === 0) return;
	throw new InputError(
		`The source credential reads ${masked.join(', ')} of ${fullName(table)} as a mask`,
		"Use the trigger's credential, grant this user UNMASKED, or leave the columns out.",
	);
}
