import { setImmediate as nextTurn } from 'node:timers/promises';

import { InputError, messageOf } from '../../errors';
import { parquetForms, type SchemaElement, type Stored } from '../../files/write/parquetForms';
import type { ChangeEvent } from '../../pipeline/event';
import type { TableSchema } from '../../pipeline/schema';
import { familyOf } from '../../values/family';
import type { Json, JsonRow } from '../../values/json';
import { valueWriter } from '../../values/write';
import { CHANGE_COLUMNS, retypesOf, type LakeColumn, type LakeField } from './columns';
import { rememberingLast, storeFor, storeSeventhDigit, type Encoder } from './values';

export interface FilePlan {
	schema: TableSchema;
	columns: LakeColumn[];
	fields: LakeField[];
	load: number;
	/** Whether the end of a copy ends the rows of earlier loads. */
	replaces: boolean;
}

const LONE_SURROGATE = /\p{Surrogate}/u;
/** The families whose form in items depends on the trigger's options. */
const WITH_OPTIONS = new Set(['integer', 'decimal', 'date', 'time']);

/** The same text for the same key, whatever its type and the trigger's value options. */
function keyWriter({ key, columns }: TableSchema): (key: JsonRow) => string {
	const parts = key.map((name) => {
		const type = columns.find((column) => column.name === name)?.type;
		const write =
			type && WITH_OPTIONS.has(familyOf(type)) ? valueWriter(type) : (value: Json) => value;
		return (value: Json) => (value === null ? null : String(write(value)));
	});
	return (values) => JSON.stringify(key.map((name, at) => parts[at](values[name])));
}

/** The values of CHANGE_COLUMNS. Texts that rarely repeat go as bytes, which the library is slow to make. */
function changeValues(plan: FilePlan, events: ChangeEvent[]): Map<string, Stored[]> {
	const all = (value: Stored) => Array<Stored>(events.length).fill(value);
	const keyText = keyWriter(plan.schema);
	const timeOf = rememberingLast((time) => BigInt(Date.parse(time as string)) * 1000n);
	return new Map(
		Object.entries({
			_op: events.map(({ op }) => op),
			_position: events.map(({ position }) => Buffer.from(position)),
			_load: all(BigInt(plan.load)),
			_key: events.map((event) => event.key && Buffer.from(keyText(event.key))),
			_timestamp: events.map(({ timestamp }) => timeOf(timestamp)),
			_transaction_id: events.map(({ transactionId }) => transactionId?.toString() ?? null),
			_user: events.map(({ user }) => user?.toString() ?? null),
			_application_user: events.map(({ applicationUser }) => applicationUser?.toString() ?? null),
			_replaces: all(events[0].op === 'copyEnd' ? plan.replaces : null),
			_retypes: all(retypesOf(plan.columns)),
		}),
	);
}

/** A delete holds its key alone, since nodes in between mask only `after`. */
function fieldValues(
	events: ChangeEvent[],
	field: LakeField,
	isKey: boolean,
	store: Encoder,
): Stored[] {
	const { source } = field;
	return events.map((event) => {
		const image = isKey ? event.key : event.after;
		try {
			return image && Object.hasOwn(image, source) ? store(image[source]) : null;
		} catch (error) {
			throw misfit(error, event, field);
		}
	});
}

/**
 * A row for each event, and every column that the table's files have ever had. It does not use the
 * export's writer, which chooses a column's type by its values.
 */
export async function changeFile(
	plan: FilePlan,
	events: ChangeEvent[],
): Promise<{ bytes: Buffer; charactersReplaced: number }> {
	const { ByteWriter, ParquetWriter } = await import('hyparquet-writer');
	let charactersReplaced = 0;
	// UTF-8 cannot hold half of a character, which ABAP leaves when it cuts a text.
	const mended = (value: Json): Json =>
		typeof value === 'string' && LONE_SURROGATE.test(value)
			? value.replace(new RegExp(LONE_SURROGATE, 'gu'), () => (charactersReplaced++, '\ufffd'))
			: value;
	const all = [...CHANGE_COLUMNS, ...plan.columns.flatMap(({ stored }) => stored)];
	const types = new Map(all.map(({ name, type }) => [name, type]));
	const values = changeValues(plan, events);
	for (const field of plan.fields) {
		const { source, type, storedAs, seventhDigit } = field;
		const isKey = plan.schema.key.includes(source);
		const store = rememberingLast(storeFor(type, types.get(storedAs)!));
		const isText = familyOf(type) === 'text';
		values.set(
			storedAs,
			fieldValues(events, field, isKey, isText ? (value) => store(mended(value)) : store),
		);
		if (seventhDigit)
			values.set(seventhDigit, fieldValues(events, field, isKey, storeSeventhDigit));
		await nextTurn();
	}
	const schema: SchemaElement[] = [
		{ name: 'root', num_children: all.length },
		...all.map(({ name, type }) => ({
			...parquetForms(type)[0].element,
			name,
			repetition_type: 'OPTIONAL' as const,
		})),
	];
	const blank = Array<Stored>(events.length).fill(null);
	const columnData = all.map(({ name }) => ({ name, data: values.get(name) ?? blank }));
	const writer = new ByteWriter();
	// Statistics are slow to make, and little is gained by skipping a file of one page.
	const file = new ParquetWriter({ writer, schema, statistics: false });
	await file.write({ columnData, rowGroupSize: events.length });
	await file.finish();
	return { bytes: Buffer.from(writer.getBytes()), charactersReplaced };
}

const misfit = (error: unknown, { key, table }: ChangeEvent, { name }: LakeField): InputError =>
	new InputError(
		`The row ${JSON.stringify(key)} of ${table} does not fit column ${name} of its files: ${messageOf(error)}`,
		'Give the column a type that holds it under Type Overrides, such as NVARCHAR, or leave it out.',
	);
