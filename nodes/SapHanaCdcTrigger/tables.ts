import type { IDataObject, ITriggerFunctions } from 'n8n-workflow';

import { boundedNumber } from '../../core/bounds';
import { fitsPatterns, parsePatterns } from '../../core/catalog/patterns';
import { InputError } from '../../core/errors';
import { parseParameters } from '../../core/sources/table/from';
import {
	MAX_TABLES,
	type TableSettings,
	type TriggerSettings,
} from '../../core/sources/table/settings';
import { parseCondition } from '../../core/sql/condition';
import { bareName, matchName } from '../../core/sql/identifier';
import { nameList } from '../shared/captureFields';
import { parentSettings } from './deliver';

const MAX_PARTITIONS = 256;
const KEY_RANGES = { name: 'Key Ranges', min: 1, max: MAX_PARTITIONS, fallback: 1, whole: true };

export function readTables(
	context: ITriggerFunctions,
): Pick<TriggerSettings, 'tables' | 'patterns'> {
	const names = nameList(context.getNodeParameter('tables', []));
	const patterns = parsePatterns(String(context.getNodeParameter('tablePatterns', '') ?? ''));
	if (names.length === 0 && !patterns) {
		throw new InputError('No table is chosen', 'Pick at least one, or enter Table Patterns.');
	}
	if (names.length > MAX_TABLES) {
		throw new InputError(`One node follows at most ${MAX_TABLES} tables`, 'Use several nodes.');
	}
	const { values = [] } = context.getNodeParameter('tableSettings', {}) as {
		values?: IDataObject[];
	};
	const entries = new Map<string, TableSettings>();
	for (const entry of values) {
		const typed = bareName(String(entry.table ?? ''));
		const listed = typed === '' && names.length === 1 ? names[0] : matchName(typed, names);
		const name = listed ?? (typed && patterns && fitsPatterns(patterns, typed) && typed);
		if (!name) {
			const choices = [...names.slice(0, 20), ...(patterns?.include.slice(0, 20) ?? [])];
			throw new InputError(
				`Table Settings has an entry for "${typed}", which is not among the node's tables`,
				`Name one of ${choices.join(', ')}, or remove the entry.`,
			);
		}
		if (entries.has(name)) throw new InputError(`Table Settings has two entries for ${name}`);
		entries.set(name, tableSettings(name, entry));
	}
	const settingsOf = (name: string): TableSettings => ({
		...(entries.get(matchName(name, [...entries.keys()]) ?? '') ?? tableSettings(name)),
		name,
	});
	return {
		tables: names.map((name) => entries.get(name) ?? tableSettings(name)),
		patterns: patterns && { ...patterns, settingsOf },
	};
}

function tableSettings(name: string, entry: IDataObject = {}): TableSettings {
	const lines = [entry.partitions ?? ''].flat().flatMap((text) => String(text).split('\n'));
	const partitions = lines.flatMap((line) => parseCondition(line) ?? []);
	const keyRanges = boundedNumber(entry.keyRanges, KEY_RANGES);
	if (partitions.length > MAX_PARTITIONS) {
		throw new InputError(`${name} has more than ${MAX_PARTITIONS} partitions`);
	}
	if (partitions.length > 0 && keyRanges > 1) {
		throw new InputError(`${name} has both Partitions and Key Ranges`, 'Use one or the other.');
	}
	return {
		name,
		keyColumns: nameList(entry.keyColumns),
		cursorColumns: nameList(entry.cursorColumns),
		parameters: parseParameters(String(entry.inputParameters ?? '')),
		columns: nameList(entry.columns),
		changedColumns: nameList(entry.changedColumns),
		clientColumn: String(entry.clientColumn ?? '').trim(),
		filter: parseCondition(String(entry.filter ?? '')),
		partitions,
		keyRanges,
		...parentSettings(name, entry),
	};
}
