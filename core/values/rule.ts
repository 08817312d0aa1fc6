import { createContext, Script } from 'node:vm';
import Decimal from 'decimal.js';

import type { SqlType } from '../driver/session';
import { InputError, messageOf } from '../errors';
import { notConvertible, shown, ValueError } from './error';
import { valueReader } from './read';
import { valueWriter } from './write';

/** What a user demands of a parameter. Empty text leaves a demand out. */
export interface Rule {
	type?: string;
	required?: boolean;
	defaultValue?: unknown;
	pattern?: string;
	minimum?: unknown;
	maximum?: unknown;
	allowedValues?: unknown;
}

type Convert = (value: unknown) => unknown;
type Demanded = (value: unknown) => void;

const through = (type: SqlType): Convert => {
	const [write, read] = [valueWriter(type), valueReader(type)];
	return (value) => read(write(value));
};
export const toText = valueWriter({ name: 'NCLOB' }) as (value: unknown) => string;
const toNumber = through({ name: 'DECIMAL' });
const toTimestamp = valueWriter({ name: 'TIMESTAMP' });

const CONVERSIONS = new Map<string, Convert>([
	['any', (value) => value],
	['list', (value) => value],
	['text', toText],
	['number', toNumber],
	['integer', through({ name: 'BIGINT' })],
	['boolean', through({ name: 'BOOLEAN' })],
	['date', through({ name: 'DATE' })],
	['timestamp', through({ name: 'TIMESTAMP' })],
]);

export const isEmpty = (value: unknown): boolean =>
	value === undefined || value === null || (typeof value === 'string' && value.trim() === '');

/** An array, its JSON, or values with commas between them. */
export function toList(value: unknown): unknown[] {
	if (Array.isArray(value)) return value;
	if (isEmpty(value)) return [];
	if (typeof value !== 'string') return [value];
	if (!value.trim().startsWith('[')) {
		return value.split(',').flatMap((member) => member.trim() || []);
	}
	try {
		return JSON.parse(value) as unknown[];
	} catch {
		throw notConvertible(value, 'a JSON array');
	}
}

/**
 * Gives a value, or the default, in the rule's type. An array is checked member by member.
 * Nothing comes back for a required value that is missing.
 */
export function applyRule(rule: Rule): (value: unknown) => unknown {
	const { type = 'any', required = true } = rule;
	const convert = CONVERSIONS.get(type);
	if (!convert) throw new InputError(`"${type}" is not a parameter type`);
	const checks = [patternCheck(rule), allowedCheck(rule, convert), ...rangeChecks(rule)];
	const one: Convert = (value) => {
		const converted = convert(value);
		if (converted !== null) for (const check of checks) check?.(converted);
		return converted;
	};
	return (given) => {
		const value = isEmpty(given) && !isEmpty(rule.defaultValue) ? rule.defaultValue : given;
		if (isEmpty(value)) return required ? undefined : type === 'list' ? [] : convert(value ?? null);
		return type === 'list' || Array.isArray(value) ? toList(value).map(one) : one(value);
	};
}

const refuse = (value: unknown, why: string): ValueError =>
	new ValueError('outOfRange', `${shown(value)} ${why}`);

const MATCH = new Script('pattern.test(text)');
const MATCH_TIMEOUT_MS = 2000;

function patternCheck({ pattern }: Rule): Demanded | undefined {
	if (!pattern) return undefined;
	const scope = createContext({ pattern: wholeMatch(pattern), text: '' });
	const matches = (): boolean => {
		try {
			// Some patterns take hours on some values, and would stop all of n8n meanwhile.
			return MATCH.runInContext(scope, { timeout: MATCH_TIMEOUT_MS }) as boolean;
		} catch {
			throw refuse(scope.text, `takes too long to match against the pattern ${pattern}`);
		}
	};
	return (value) => {
		scope.text = toText(value);
		if (!matches()) throw refuse(value, `does not match the pattern ${pattern}`);
	};
}

function wholeMatch(pattern: string): RegExp {
	try {
		return new RegExp(`^(?:${new RegExp(pattern).source})$`);
	} catch (error) {
		throw badPattern(error);
	}
}

const badPattern = (error: unknown): InputError =>
	new InputError(`its pattern cannot be used (${messageOf(error)})`);

function allowedCheck({ allowedValues }: Rule, convert: Convert): Demanded | undefined {
	const allowed = new Set(toList(allowedValues).map((value) => toText(convert(value))));
	if (allowed.size === 0) return undefined;
	return (value) => {
		if (!allowed.has(toText(value)))
			throw refuse(value, `is not one of ${[...allowed].join(', ')}`);
	};
}

function rangeChecks({ type, minimum, maximum }: Rule): Demanded[] {
	const isDated = type === 'date' || type === 'timestamp';
	// A timestamp's digits, as one number, sort as it does.
	const rank = (value: unknown): Decimal => {
		const ranked = isDated ? toTimestamp(value) : toNumber(value);
		if (ranked === null) throw notConvertible(value, isDated ? 'a date' : 'a number');
		return new Decimal(isDated ? String(ranked).replace(/[-: ]/g, '') : (ranked as string));
	};
	const bounds = [
		{ bound: minimum, beyond: -1, why: 'is below the minimum' },
		{ bound: maximum, beyond: 1, why: 'is above the maximum' },
	];
	return bounds
		.filter(({ bound }) => !isEmpty(bound))
		.map(({ bound, beyond, why }) => {
			const limit = rank(bound);
			return (value) => {
				if (rank(value).cmp(limit) === beyond) throw refuse(value, `${why} of ${toText(bound)}`);
			};
		});
}
