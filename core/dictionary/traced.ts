import { fullName, type TableName } from '../catalog/table';
import type { ResultColumn, Session, SqlRow } from '../driver/session';
import { InputError } from '../errors';
import { bareName, foldName } from '../sql/identifier';
import { isCode, lex } from '../sql/lexer';
import { isDenied, refuseUnreadable } from './access';
import { type ConvertedPage, Converter, type Request } from './converter';
import { readFields } from './fields';
import { inputsOf } from './route';

export type PageConverter = Pick<Converter, 'columns' | 'convert'>;

interface Part {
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
	const placesOf = (table: TableName, column?: string): number[] =>
		[...columns.keys()].filter((at) => {
			const { origin } = columns[at];
			const isColumn = column === undefined || origin?.column === column;
			return origin && fullName(origin.table) === fullName(table) && isColumn;
		});
	const parts: Part[] = [];
	for (const table of tables) {
		const fields = await readFields(session, table);
		if (!fields && (await isDenied(session, table.schema))) {
			await refuseUnreadable(session, table.schema, 'DD03L');
		}
		if (!fields) continue;
		const places = placesOf(table);
		const elsewhere = new Map<string, number>();
		const reroute: Request['reroute'] = ({ name, reference }, found) => {
			if (!reference) return undefined;
			refuseSelfJoin(sql, table, name);
			if (found && inputsOf(found).every((input) => placesOf(table, input).length > 0))
				return found;
			const currency = `${reference.table}.${reference.field}`;
			const [at] = placesOf({ ...table, name: reference.table }, reference.field);
			if (at === undefined && !found) return undefined;
			if (at === undefined) {
				throw new InputError(
					`The result has the amount ${name} of ${fullName(table)} without its currency`,
					`Select ${currency} too, or use Select Rows, which finds it by itself.`,
				);
			}
			refuseSelfJoin(sql, { ...table, name: reference.table }, name);
			elsewhere.set(currency, at);
			return currency;
		};
		const own = places.map((at) => ({ name: columns[at].origin!.column, type: columns[at].type }));
		const converter = await Converter.open(session, {
			table,
			columns: own,
			key: [],
			fields,
			reroute,
		});
		parts.push({
			converter,
			places: [...places, ...converter.extra.map((name) => elsewhere.get(name)!)],
		});
	}
	if (parts.length === 0 && tables.length > 0)
		await refuseUnreadable(session, tables[0].schema, 'DD03L');
	return joined(columns, parts);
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

function joined(columns: ResultColumn[], parts: Part[]): PageConverter {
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
