import { createHash } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';

import type { TableName } from '../catalog/table';
import type { SqlType } from '../driver/session';
import { InputError } from '../errors';
import type { ReadOptions } from '../values/options';
import type { ChangeEvent } from './event';

const FORMAT = '1:';
const MAX_UNPACKED_BYTES = 2 ** 24;

export interface SchemaColumn {
	name: string;
	/** Of the values in the events, so after SAP Values has converted them. */
	type: SqlType;
	label?: string;
}

/** How to read the rows of a HANA table again, exactly as the trigger does. */
export interface Origin {
	/** The user's filter and the SAP client, as SQL. */
	condition?: string;
	/** A calculation view's input parameters. */
	parameters?: Record<string, string>;
	sapValues?: true;
	/** Some deletes are not delivered, so a row that the source lacks may be there on purpose. */
	keepsDeleted?: true;
}

/** A table as one trigger delivers it. */
export interface TableSchema extends TableName {
	label?: string;
	columns: SchemaColumn[];
	/** Empty when there is none. */
	key: string[];
	/** The trigger's value options. */
	values: ReadOptions;
	/** Absent for a source that is not a HANA table. */
	origin?: Origin;
	/** Tells two systems with the same table apart, without naming them: see `systemOf`. */
	system?: string;
}

/** For a HANA database, its host, port and name. */
export const systemOf = (...address: unknown[]): string =>
	createHash('sha256').update(address.join(' ').toLowerCase()).digest('hex').slice(0, 12);

/**
 * Packs a schema into an event's `description`. Every event has it, since nodes in between may drop
 * any. It is one text because n8n stores equal texts once per run, and equal objects each time.
 */
export function describe(schema: Omit<TableSchema, keyof TableName>): string {
	const { label, columns, key, values, origin, system } = schema;
	const json = JSON.stringify({ label, columns, key, values, origin, system });
	return FORMAT + deflateRawSync(json).toString('base64');
}

/** Unpacking is slow beside an event's other costs: do it once for each distinct description. */
export function schemaOf({ schema, table, description }: ChangeEvent): TableSchema {
	try {
		const packed = Buffer.from(description.slice(FORMAT.length), 'base64');
		const json = inflateRawSync(packed, { maxOutputLength: MAX_UNPACKED_BYTES }).toString();
		return { ...(JSON.parse(json) as TableSchema), schema, name: table };
	} catch {
		throw unreadable(schema, table);
	}
}

const unreadable = (schema: string, table: string): InputError =>
	new InputError(
		`The "description" of a change to ${schema}.${table} is missing or was changed`,
		'Keep that field as the trigger gives it.',
	);
