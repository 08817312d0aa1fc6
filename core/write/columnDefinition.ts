import type { SqlType } from '../driver/session';
import { InputError } from '../errors';
import { literal } from '../sql/identifier';
import { parseType } from '../sql/type';
import { familyOf } from '../values/family';
import { ValueError } from '../values/error';
import { valueWriter } from '../values/write';
import { newName } from './ddl';
import type { ColumnDefinition } from './ddl';
import { isRecord } from './json';
import { quotedNames } from './row';

export interface ParsedColumn {
	column: ColumnDefinition;
	primaryKey: boolean;
	index: boolean;
	unique: boolean;
}

type TypedDefinition = Record<string, unknown>;

const COLUMN_SETTINGS = [
	'name',
	'type',
	'length',
	'scale',
	'primaryKey',
	'nullable',
	'default',
	'index',
	'unique',
];
const SYNONYMS = new Map([
	['datatype', 'type'],
	['precision', 'length'],
	['defaultvalue', 'default'],
	['indexed', 'index'],
	['column', 'columns'],
]);
const EXAMPLE = 'For example: [{"name": "ID", "type": "BIGINT", "primaryKey": true}]';
const DATE_FUNCTION = /^CURRENT_(UTC)?(DATE|TIME|TIMESTAMP)$/;

export const badDefinition = (problem: string, hint = EXAMPLE): InputError =>
	new InputError(`Column Definitions: ${problem}`, hint);

/** Puts the settings under their proper names. An unknown one is refused: it may be a misspelt key. */
export function settingsOf(
	entry: TypedDefinition,
	owner: string,
	known: string[],
): TypedDefinition {
	return Object.fromEntries(
		Object.entries(entry).map(([typed, value]) => {
			const plain = typed.toLowerCase().replace(/[\s_]/g, '');
			const setting = known.find((name) => name.toLowerCase() === (SYNONYMS.get(plain) ?? plain));
			if (setting) return [setting, value];
			throw badDefinition(
				`${owner} has no setting "${typed}"`,
				`Use ${quotedNames(known)}. ${EXAMPLE}`,
			);
		}),
	);
}

export function parseColumn(entry: unknown, keepCase: boolean): ParsedColumn {
	if (!isRecord(entry)) throw badDefinition(`${JSON.stringify(entry)} is not a column`);
	const settings = settingsOf(entry, 'a column', COLUMN_SETTINGS);
	const name = typeof settings.name === 'string' ? newName(settings.name, keepCase) : '';
	if (name === '') throw badDefinition('a column has no name');
	if (typeof settings.type !== 'string') throw badDefinition(`"${name}" has no type`);
	try {
		const size = [settings.length, settings.scale].filter((part) => (part ?? '') !== '');
		const type = parseType(size.length > 0 ? `${settings.type}(${size.join()})` : settings.type);
		const nullable = flag(settings, 'nullable', true);
		return {
			column: { name, type, nullable, defaultSql: defaultSql(settings.default, type) },
			primaryKey: flag(settings, 'primaryKey'),
			index: flag(settings, 'index'),
			unique: flag(settings, 'unique'),
		};
	} catch (error) {
		throw inColumn(name, error);
	}
}

function inColumn(name: string, error: unknown): unknown {
	if (!(error instanceof InputError)) return error;
	const about = error instanceof ValueError ? `the default of "${name}"` : `"${name}"`;
	return badDefinition(`${about}: ${error.message}`, error.hint);
}

function flag(settings: TypedDefinition, name: string, fallback = false): boolean {
	const text = String(settings[name] ?? fallback).toLowerCase();
	if (text === 'true' || text === 'false') return text === 'true';
	throw new InputError(`"${name}" must be true or false, not ${JSON.stringify(settings[name])}`);
}

export function defaultSql(typed: unknown, type: SqlType): string | undefined {
	const family = familyOf(type);
	const isMoment = ['date', 'time', 'timestamp'].includes(family);
	const word = String(typed).trim().toUpperCase();
	if (isMoment && DATE_FUNCTION.test(word)) return word;
	const value = valueWriter(type)(typed);
	if (value === null) return undefined;
	if (Buffer.isBuffer(value)) throw new InputError(`a ${type.name} takes no default here`);
	return isMoment || family === 'text' ? literal(String(value)) : String(value).toUpperCase();
}
