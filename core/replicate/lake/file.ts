import type { SqlRow, SqlValue } from '../../driver/session';
import { InputError, messageOf } from '../../errors';
import { parquetBytes } from '../../files/write/parquet';
import type { ChangeEvent } from '../../pipeline/event';
import type { TableSchema } from '../../pipeline/schema';
import { isNumeric } from '../../values/family';
import type { Json } from '../../values/json';
import { valueWriter } from '../../values/write';
import { CHANGE_COLUMNS, retypesOf, type LakeColumn, type LakeField } from './columns';

export interface FilePlan {
	schema: TableSchema;
	columns: LakeColumn[];
	fields: LakeField[];
	load: number;
	/** Whether the end of a copy ends the rows of earlier loads. */
	replaces: boolean;
}

const LONE_SURROGATES = /\p{Surrogate}/gu;
/** The length of `2026-03-01 13:14:15.123456`. */
const MICROSECONDS = 26;

/** The same text for the same key, whatever its type and the trigger's value options. */
function keyWriter({ key, columns }: TableSchema): (event: ChangeEvent) => string | null {
	const parts = key.map((name) => {
		const type = columns.find((column) => column.name === name)?.type;
		const write = type && isNumeric(type) ? valueWriter(type) : (value: Json) => value;
		return (value: Json) => (value === null ? null : String(write(value)));
	});
	return (event) => event.key && JSON.stringify(key.map((name, at) => parts[at](event.key![name])));
}

/** A row for each event. A delete holds its key alone, since nodes in between mask only `after`. */
export async function changeFile(
	{ schema, columns, fields, load, replaces }: FilePlan,
	events: ChangeEvent[],
): Promise<{ bytes: Buffer; charactersReplaced: number }> {
	const all = [...CHANGE_COLUMNS, ...columns.flatMap(({ stored }) => stored)];
	const blanks = Array<SqlValue>(all.length - CHANGE_COLUMNS.length).fill(null);
	const [keyOf, retypes] = [keyWriter(schema), retypesOf(columns)];
	const rows = events.map((event): SqlRow => [
		event.op,
		event.position,
		load,
		keyOf(event),
		new Date(event.timestamp).toISOString().slice(0, -1),
		event.transactionId ?? null,
		event.user ?? null,
		event.applicationUser ?? null,
		event.op === 'copyEnd' ? replaces : null,
		retypes,
		...blanks,
	]);
	let charactersReplaced = 0;
	const replace = () => (charactersReplaced++, '\ufffd');
	const indexes = new Map(all.map(({ name }, at) => [name, at]));
	for (const field of fields) {
		const { source, storedAs, seventhDigit } = field;
		const [at, digitAt] = [indexes.get(storedAs)!, seventhDigit && indexes.get(seventhDigit)];
		const [write, isKey] = [valueWriter(field.type), schema.key.includes(source)];
		events.forEach((event, index) => {
			const image = isKey ? event.key : event.after;
			if (!image || !Object.hasOwn(image, source)) return;
			const [row, value] = [rows[index], image[source]];
			try {
				// UTF-8 cannot hold half of a character, which ABAP leaves when it cuts a text.
				row[at] = write(
					typeof value === 'string' ? value.replace(LONE_SURROGATES, replace) : value,
				);
			} catch (error) {
				throw misfit(error, event, field);
			}
			if (!digitAt || row[at] === null) return;
			const moment = row[at] as string;
			row[digitAt] = Number(moment[MICROSECONDS] ?? 0);
			row[at] = moment.slice(0, MICROSECONDS);
		});
	}
	return { bytes: await parquetBytes(all, rows), charactersReplaced };
}

const misfit = (error: unknown, { key, table }: ChangeEvent, { name }: LakeField): InputError =>
	new InputError(
		`The row ${JSON.stringify(key)} of ${table} does not fit column ${name} of its files: ${messageOf(error)}`,
		'Give the column a type that holds it under Type Overrides, such as NVARCHAR, or leave it out.',
	);
