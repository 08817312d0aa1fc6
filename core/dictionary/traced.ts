import { fullName, type TableName } from '../catalog/table';
import type { ResultColumn, Session, SqlRow } from '../driver/session';
import { InputError } from '../errors';
import { bareName, foldName } from '../sql/identifier';
import { isCode, lex } from '../sql/lexer';
import { isInAbapSchema, refuseUnreadable } from './access';
import { type ConvertedPage, Converter } from './converter';
import { inputsOf } from './route';
import { readDictionary, type TableDictionary } from './table';

export type PageConverter = Pick<Converter, 'columns' | 'convert'>;

interface TracedTable {
	converter: Converter;
	/** Where its columns, and then its extra ones, are in the result. */
	places: number[];
}

/** SAP Values for a user's query: for those of its columns that HANA traces to a table's column. */
export async function tracedConverter(
	session: Session,
	sql: string,
	columns: ResultColumn[],
): Promise<PageConverter> {
	const origins = columns.flatMap(({ origin }) => (origin ? [origin.table] : []));
	const tables = [...new Map(origins.map((table) => [fullName(table), table])).values()];
	const parts: TracedTable[] = [];
	for (const table of tables) {
		if (await isInAbapSchema(session, table)) {
			parts.push(partOf(await readDictionary(session, table), sql, columns));
		}
	}
	if (parts.length === 0 && tables.length > 0)
		await refuseUnreadable(session, tables[0].schema, 'DD03L');
	return joined(columns, parts);
}

/** A query cannot be given further columns, so each currency must follow from those that it has. */
function partOf(dictionary: TableDictionary, sql: string, columns: ResultColumn[]): TracedTable {
	const { table, fields } = dictionary;
	const placeOf = (name: string, column: string): number =>
		columns.findIndex(
			({ origin }) =>
				origin?.column === column &&
				origin.table.name === name &&
				origin.table.schema === table.schema,
		);
	const places = [...columns.keys()].filter((at) => {
		const { origin } = columns[at];
		return origin && fullName(origin.table) === fullName(table);
	});
	const own = places.map((at) => ({ name: columns[at].origin!.column, type: columns[at].type }));
	const isOwn = (column: string): boolean => own.some(({ name }) => name === column);
	const routes = new Map(dictionary.routes);
	const elsewhere = new Map<string, number>();
	for (const { name, reference } of fields) {
		if (!routes.has(name) || !isOwn(name) || !reference) continue;
		refuseSelfJoin(sql, table, name);
		const route = routes.get(name);
		const at = placeOf(reference.table, reference.field);
		if (route ? inputsOf(route).every(isOwn) : at < 0) continue;
		const currency = `${reference.table}.${reference.field}`;
		if (at < 0) {
			throw new InputError(
				`The result has the amount ${name} of ${fullName(table)} without its currency`,
				`Select ${currency} too, or use Select Rows, which finds it by itself.`,
			);
		}
		refuseSelfJoin(sql, { ...table, name: reference.table }, name);
		routes.set(name, currency);
		elsewhere.set(currency, at);
	}
	const converter = new Converter({ ...dictionary, routes }, own, []);
	return { converter, places: [...places, ...converter.extra.map((name) => elsewhere.get(name)!)] };
}

/** HANA names a column's table but not its alias, so the currency could be that of another row. */
function refuseSelfJoin(sql: string, table: TableName, amount: string): void {
	const words = lex(sql)
		.filter(isCode)
		.map(({ text }) => foldName(bareName(text)));
	const uses = words.filter(
		(word, at) => word === foldName(table.name) && words[at + 1] !== '.' && words[at - 1] !== word,
	);
	if (uses.length < 2) return;
	throw new InputError(
		`The query reads ${fullName(table)} more than once, so the currency of ${amount} is not certain`,
		'Leave the amount out, use Select Rows, or switch SAP Values off.',
	);
}

function joined(columns: ResultColumn[], parts: TracedTable[]): PageConverter {
	const converted = columns.map(({ name, type }) => ({ name, type }));
	for (const { converter, places } of parts) {
		converter.columns.forEach(({ type }, index) => (converted[places[index]].type = type));
	}
	async function convert(session: Session, stored: SqlRow[]): Promise<ConvertedPage> {
		const whole: ConvertedPage = { rows: stored.map((row) => [...row]), invalid: new Map() };
		for (const { converter, places } of parts) {
			const own = stored.map((row) => places.map((at) => row[at]));
			const { rows, invalid } = await converter.convert(session, own);
			rows.forEach((row, index) =>
				row.forEach((value, at) => (whole.rows[index][places[at]] = value)),
			);
			for (const [index, names] of invalid) {
				whole.invalid.set(index, [...(whole.invalid.get(index) ?? []), ...names]);
			}
		}
		return whole;
	}
	return { columns: converted, convert };
}
