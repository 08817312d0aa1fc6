import type { SqlType } from '../../driver/session';
import { InputError } from '../../errors';
import type { SchemaColumn, TableSchema } from '../../pipeline/schema';
import { parseType, typeSql } from '../../sql/type';
import { familyOf } from '../../values/family';
import { mapColumns, type Mapping } from '../mapping';

/** A column of the view. A column of the files never changes its type, so each type has its own. */
export interface LakeColumn {
	name: string;
	/** Each with the last load that wrote it. The present one comes last. */
	stored: Array<SchemaColumn & { load: number }>;
	/** How often its type has changed. */
	retypes: number;
}

/** A source column's way into the files. */
export interface LakeField {
	source: string;
	/** In the view. */
	name: string;
	/** Values are checked against it. */
	type: SqlType;
	/** In the files. */
	storedAs: string;
	/** For a TIMESTAMP: the column that holds the digit which microseconds lack. */
	seventhDigit?: string;
}

const TEXT = { name: 'NCLOB' };
const BIGINT = { name: 'BIGINT' };

/** What each file holds before the table's own columns. docs/targets.md describes them. */
export const CHANGE_COLUMNS: SchemaColumn[] = Object.entries({
	_op: TEXT,
	_position: TEXT,
	_load: BIGINT,
	_key: TEXT,
	_timestamp: { name: 'TIMESTAMP' },
	_transaction_id: TEXT,
	_user: TEXT,
	_application_user: TEXT,
	_replaces: { name: 'BOOLEAN' },
	_retypes: { name: 'INTEGER' },
}).map(([name, type]) => ({ name, type }));

/** The widest of its kind, so that a column which the source widens stays the same in the files. */
function widest(type: SqlType): SqlType {
	switch (familyOf(type)) {
		case 'integer':
			return BIGINT;
		case 'decimal':
			return type.scale === undefined
				? { name: 'DECIMAL' }
				: { name: 'DECIMAL', length: 38, scale: type.scale };
		case 'timestamp':
			return { name: 'TIMESTAMP' };
		case 'binary':
		case 'spatial':
			return { name: 'BLOB' };
		case 'text':
			return TEXT;
		default:
			return { name: type.name };
	}
}

export const retypesOf = (columns: LakeColumn[]): number =>
	columns.reduce((count, { retypes }) => count + retypes, 0);

/** Those that hold values of the loads from `base` on. */
export const columnsSince = (base: number, columns: LakeColumn[]): LakeColumn[] =>
	columns
		.map((column) => ({ ...column, stored: column.stored.filter(({ load }) => load >= base) }))
		.filter(({ stored }) => stored.length > 0);

/** Adds what a page needs to the columns so far. `guessed` are those of nodes in between. */
export function planColumns(
	known: LakeColumn[],
	load: number,
	mapping: Mapping,
	schema: TableSchema,
	guessed: SchemaColumn[] = [],
): { columns: LakeColumn[]; fields: LakeField[] } {
	const columns = new Map(structuredClone(known).map((it) => [it.name.toLowerCase(), it]));

	function place(name: string, type: SqlType): string {
		const column = columns.get(name.toLowerCase()) ?? { name, stored: [], retypes: 0 };
		columns.set(name.toLowerCase(), column);
		const same = column.stored.find((it) => typeSql(it.type) === typeSql(type));
		const suffix = `__${type === TEXT ? 'text' : type.name.toLowerCase()}${type.scale ?? ''}`;
		const storedAs = same?.name ?? column.name + (column.stored.length > 0 ? suffix : '');
		if (same !== column.stored.at(-1)) column.retypes++;
		column.stored = [...column.stored.filter((it) => it !== same), { name: storedAs, type, load }];
		return storedAs;
	}

	const mapped = mapColumns(mapping, { ...schema, columns: [...schema.columns, ...guessed] });
	const fields = mapped.map(({ name: source, targetName: name, type: own, override }) => {
		// A guess may differ from page to page, so the first one stands.
		const earlier = guessed.some((it) => it.name === source)
			? columns.get(name.toLowerCase())?.stored.at(-1)?.type
			: undefined;
		const given = override ? parseType(override) : (earlier ?? own);
		const type = widest(given);
		const storedAs = place(name, type);
		const seventhDigit = given.name === 'TIMESTAMP' ? place(`${name}__100ns`, BIGINT) : undefined;
		return { source, name, type: override ? given : type, storedAs, seventhDigit };
	});
	const all = [...columns.values()];
	refuseTwins(schema, [...CHANGE_COLUMNS, ...all.flatMap(({ stored }) => stored)]);
	refuseTwins(schema, [
		...fields,
		...fields.flatMap(({ seventhDigit: name }) => (name ? { name } : [])),
	]);
	return { columns: all, fields };
}

/** Readers of Parquet do not tell upper from lower case. */
function refuseTwins(schema: TableSchema, columns: Array<{ name: string }>): void {
	const names = new Set<string>();
	for (const { name } of columns) {
		if (names.has(name.toLowerCase())) {
			throw new InputError(
				`The files of ${schema.name} would have two columns named ${name}`,
				'Give one another name under Column Renames.',
			);
		}
		names.add(name.toLowerCase());
	}
}
