import type { IDataObject, IExecuteFunctions, ResourceMapperValue } from 'n8n-workflow';

import { InputError, messageOf } from '../../core/errors';
import { PARAMETER } from '../../core/sql/lexer';
import { shown } from '../../core/values/error';
import { isRecord, parseJson } from '../../core/write/json';
import type { WriteRequest } from '../../core/write/request';
import { RowError } from '../../core/write/row';
import { hintOf } from '../shared/failure';
import { locatorValue } from '../shared/pickers';
import { fieldAt } from '../shared/statement/values';
import { fileOf } from './file';

/** The input for one table. */
export interface TableInput extends Pick<
	WriteRequest,
	'schema' | 'table' | 'rows' | 'files' | 'unreadable'
> {
	items: number[];
}

/** Gives an item's row, or a list of rows. */
type ItemReader = (json: IDataObject, item: number) => unknown;

const WHOLE_PARAMETER = new RegExp(`^\\s*${PARAMETER.source}\\s*$`, 'u');

function requireField(json: IDataObject, name: string): unknown {
	const value = fieldAt(json, name);
	if (value !== undefined) return value;
	throw new InputError(
		`Data names ((${name})), and the item has no such field`,
		'Correct the name, or clear Data to write the items themselves.',
	);
}

const fromText = (value: unknown): unknown =>
	typeof value === 'string' ? parseJson(value, 'Data') : value;

function dataReader(context: IExecuteFunctions): ItemReader {
	// The field as saved decides, so an expression that gives nothing never falls back to the item.
	const saved = context.getNode().parameters.data ?? '';
	const text = typeof saved === 'string' ? saved.replace(/^=/, '') : JSON.stringify(saved);
	if (typeof saved === 'string' ? /^=.*\{\{/s.test(saved) : /"=[^"]*\{\{/.test(text)) {
		return (_, item) => fromText(context.getNodeParameter('data', item, null));
	}
	if (text.trim() === '') return (json) => json;
	const whole = WHOLE_PARAMETER.exec(text)?.[1];
	if (whole) return (json) => fromText(requireField(json, whole));
	return (json) => parseJson(text, 'Data', (name) => requireField(json, name));
}

function readerOf(context: IExecuteFunctions): ItemReader {
	if (context.getNodeParameter('source', 0) !== 'mapper') return dataReader(context);
	return (json, item) => {
		const { mappingMode, value } = context.getNodeParameter('columns', item) as ResourceMapperValue;
		return mappingMode === 'autoMapInputData' ? json : (value ?? {});
	};
}

function add(input: TableInput, fields: unknown, item: number, position?: number): void {
	if (isRecord(fields)) {
		input.rows.push({ fields, item, position });
		return;
	}
	const row = { fields: {}, item, position };
	const hint = 'Data takes an object, or an array of objects.';
	input.unreadable.push(new RowError(row, [], `${shown(fields)} is not a row`, { hint }));
}

/** Expressions may name another table for each item. Evaluating a fixed name 100,000 times is not free. */
function tableFinder(
	context: IExecuteFunctions,
	inputs: TableInput[],
): (item: number) => TableInput {
	const { schema: savedSchema, table: savedTable } = context.getNode().parameters;
	const varies = JSON.stringify([savedSchema, savedTable]).includes('{{');
	const byName = new Map<string, TableInput>();
	return (item) => {
		if (!varies && item > 0) return inputs[0];
		const [schema, table] = ['schema', 'table'].map((name) => locatorValue(context, name, item));
		const id = JSON.stringify([schema, table]);
		let input = byName.get(id);
		if (!input) {
			input = { schema, table, items: [], rows: [], files: [], unreadable: [] };
			byName.set(id, input);
			inputs.push(input);
		}
		return input;
	};
}

export function readInput(context: IExecuteFunctions): TableInput[] {
	const inputs: TableInput[] = [];
	const inputFor = tableFinder(context, inputs);
	const read = readerOf(context);
	const fromFiles = context.getNodeParameter('source', 0) === 'file';
	context.getInputData().forEach(({ json }, item) => {
		const input = inputFor(item);
		input.items.push(item);
		try {
			if (fromFiles) return void input.files.push({ item, file: fileOf(context, item) });
			const data = read(json, item);
			if (Array.isArray(data)) data.forEach((entry, at) => add(input, entry, item, at));
			else add(input, data, item);
		} catch (error) {
			const row = { fields: {}, item };
			input.unreadable.push(new RowError(row, [], messageOf(error), { hint: hintOf(error) }));
		}
	});
	return inputs;
}
