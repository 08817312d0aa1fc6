import type { IDataObject, IExecuteFunctions } from 'n8n-workflow';

import { boundedNumber } from '../../core/bounds';
import { InputError } from '../../core/errors';
import { parseDefinitions } from '../../core/write/definitions';
import type { Definitions } from '../../core/write/definitions';
import { LONGEST_TEXT } from '../../core/write/infer';
import { parseJson } from '../../core/write/json';
import { CREATING, EVOLVING } from '../../core/write/request';
import type { WriteOperation, Padding, Transactions, WriteRequest } from '../../core/write/request';
import { DEFINITION_DEFAULTS } from './definitionFields';
import { ENCODINGS } from './fileOptions';
import { BATCH_SIZE } from './options';
import { comesFromSap } from './origin';

/** What all items of a run have in common. */
export type WriteSettings = Omit<
	WriteRequest,
	'schema' | 'table' | 'rows' | 'files' | 'unreadable'
>;

const PAD_LENGTH = {
	name: 'Length to pad to',
	min: 0,
	max: LONGEST_TEXT,
	fallback: 0,
	whole: true,
};

const HEADER_ROW = { name: 'Header Row', min: 0, max: 1000, fallback: 0, whole: true };

/** An expression or an imported workflow can hold what the editor's list does not offer. */
function choice<T extends string>(label: string, value: unknown, choices: T[]): T {
	if (choices.includes(value as T)) return value as T;
	throw new InputError(
		`${label} cannot be ${JSON.stringify(value)}`,
		`Choose one of ${choices.map((one) => JSON.stringify(one)).join(', ')}.`,
	);
}

function namesIn(value: unknown): string[] {
	const names = Array.isArray(value) ? value.map(String) : String(value ?? '').split(',');
	return names.filter((name) => name.trim() !== '');
}

function matchColumns(context: IExecuteFunctions): string[] {
	const scope = context.getNodeParameter('replaceScope', 0);
	if (choice('Rows to Replace', scope, ['table', 'matching']) === 'table') return [];
	const names = namesIn(context.getNodeParameter('matchColumns', 0, []));
	if (names.length > 0) return names;
	throw new InputError(
		'No columns are chosen to match on',
		'Choose some, or replace the whole table.',
	);
}

function definitionsOf(context: IExecuteFunctions, keepCase: boolean): Definitions {
	const form = context.getNodeParameter('columnFields.column', 0, []) as IDataObject[];
	const json = context.getNodeParameter('columnDefinitions', 0, '');
	const parsed =
		typeof json === 'string' ? parseJson(json.trim() || '[]', 'Column Definitions') : json;
	const fromForm = form.map((entry) => ({
		...DEFINITION_DEFAULTS,
		...entry,
		default: entry.default === '' ? null : (entry.default ?? null),
	}));
	return parseDefinitions(parsed ?? [], fromForm, keepCase);
}

function paddingOf(options: IDataObject): Padding[] {
	const entries = (options.zeroPad as { column?: IDataObject[] } | undefined)?.column ?? [];
	return entries.map(({ name, length }) => ({
		column: String(name),
		length: boundedNumber(length, PAD_LENGTH) || undefined,
	}));
}

export function readSettings(context: IExecuteFunctions, options: IDataObject): WriteSettings {
	const operations: WriteOperation[] = [...EVOLVING, 'delete'];
	const operation = choice('Operation', context.getNodeParameter('operation', 0), operations);
	const isOn = (name: string): boolean => String(options[name]) === 'true';
	const createTable = CREATING.includes(operation) && isOn('createTable');
	const evolves = options.evolveSchema === undefined ? createTable : isOn('evolveSchema');
	const evolveSchema = EVOLVING.includes(operation) && evolves;
	const transactions = operation === 'replace' ? 'single' : (options.transactions ?? 'perBatch');
	const separator = choice('Decimal Separator', options.decimalSeparator ?? '', ['', '.', ',']);
	const isOff = (name: string): boolean => String(options[name]) === 'false';
	const isExact = context.getNodeParameter('source', 0) !== 'file' && comesFromSap(context);
	const spreadsheetChecks = isOn('spreadsheetChecks') || !(isOff('spreadsheetChecks') || isExact);
	const encodings = ENCODINGS.map(({ value }) => value);
	return {
		reading: {
			encoding: choice('Encoding', options.encoding ?? 'utf-8', encodings),
			sheet: String(options.sheet ?? '').trim(),
			headerRow: boundedNumber(options.headerRow, HEADER_ROW) || undefined,
			ignoreUnnamed: isOn('ignoreUnknownFields') || operation === 'delete',
			refuseTotals: spreadsheetChecks,
		},
		operation,
		keyColumns: operation === 'replace' ? matchColumns(context) : namesIn(options.keyColumns),
		skipDuplicates: operation === 'insert' && isOn('skipDuplicates'),
		createTable,
		evolveSchema,
		widen: EVOLVING.includes(operation) && !isOff('evolveSchema'),
		// The node keeps its definitions while the form hides them.
		definitions:
			createTable || evolveSchema
				? definitionsOf(context, isOn('keepCase'))
				: { columns: [], primaryKey: [], indexes: [] },
		keepCase: isOn('keepCase'),
		numbersAsDecimal: isOn('numbersAsDecimal'),
		ignoreUnknownFields: isOn('ignoreUnknownFields'),
		padding: paddingOf(options),
		sapDates: namesIn(options.sapDates),
		spreadsheetChecks,
		values: {
			dateFormat: String(options.dateFormat ?? ''),
			decimalSeparator: separator || undefined,
			excelDates: isOn('excelDates'),
			roundToScale: isOn('roundToScale'),
		},
		batchSize: boundedNumber(options.batchSize, BATCH_SIZE),
		transactions: choice<Transactions>('Transactions', transactions, [
			'perBatch',
			'single',
			'setAside',
		]),
		preview: isOn('preview'),
	};
}
