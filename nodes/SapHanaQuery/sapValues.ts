import { requireColumn } from '../../core/catalog/lookup';
import { fullName, type Table } from '../../core/catalog/table';
import { Converter } from '../../core/dictionary/converter';
import { rowsByKey } from '../../core/dictionary/rows';
import { readDictionary, type TableDictionary } from '../../core/dictionary/table';
import { readTerms, type Term } from '../../core/dictionary/terms';
import { type PageConverter, tracedConverter } from '../../core/dictionary/traced';
import type { ResultColumn, Session, SqlRow } from '../../core/driver/session';
import { valueWriter } from '../../core/values/write';
import { about } from '../shared/statement/values';
import { type Additions, columnsOf, type SelectForm, startRow } from './selectStatement';

type Memory<T> = Map<string, T>;

async function once<T>(memory: Memory<T>, id: unknown, read: () => Promise<T>): Promise<T> {
	const text = JSON.stringify(id);
	const value = memory.get(text) ?? (await read());
	memory.set(text, value);
	return value;
}

/** What one run has read of the dictionary, so that it is not read again for each item. */
export class SapValues {
	private readonly tables: Memory<TableDictionary> = new Map();
	private readonly terms: Memory<Map<string, Term>> = new Map();
	private readonly traced: Memory<PageConverter> = new Map();

	async forSql(session: Session, sql: string, columns: ResultColumn[]): Promise<PageConverter> {
		return await once(this.traced, sql, async () => await tracedConverter(session, sql, columns));
	}

	async forSelection(
		session: Session,
		table: Table,
		selection: SelectForm,
	): Promise<Additions & { converter: Converter }> {
		const id = fullName(table);
		const dictionary = await once(
			this.tables,
			id,
			async () => await readDictionary(session, table),
		);
		const { names, pagingKey } = columnsOf(table, selection);
		const key = selection.page ? pagingKey : table.primaryKey;
		const converter = new Converter(
			dictionary,
			names.map((name) => requireColumn(table, name)),
			key,
		);
		const used = [...selection.conditions, ...selection.sort].map(({ column }) =>
			requireColumn(table, String(column)),
		);
		const terms = await once(
			this.terms,
			[id, used],
			async () => await readTerms(session, dictionary, used),
		);
		const start = startRow(key, selection.page?.after, (name) => !!converter.momentForm(name));
		const after = start && (await storedStart(session, table, converter, key, start));
		return { converter, terms, extra: converter.extra, after };
	}
}

/** Zeros and blanks are shown alike but sort apart, so the table has to say which the last row had. */
async function storedStart(
	session: Session,
	table: Table,
	converter: Converter,
	key: string[],
	start: unknown[],
): Promise<SqlRow> {
	const converted = key.map((name, at) => {
		const { type } = converter.columns.find((column) => column.name === name)!;
		return about(`Start After value for "${name}"`, () => valueWriter(type)(start[at]));
	});
	const candidates = converter.storedKeys(converted);
	if (candidates.length === 1) return candidates[0];
	const found = await rowsByKey(session, table, { key, wanted: [] }, candidates);
	// If that row has gone, the lowest spelling may repeat rows but skips none.
	const lowest = candidates.find((row) => row.includes('')) ?? candidates[0];
	return candidates.find((_, index) => found[index]) ?? lowest;
}
