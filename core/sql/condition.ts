import { InputError } from '../errors';
import { isCode, lex } from './lexer';

/**
 * A user's WHERE condition, in brackets, or undefined when there is none. It may use the row's own
 * values only: it is also run against old images in the log, long after other tables have moved on.
 */
export function parseCondition(text: string): string | undefined {
	const tokens = lex(text).map((token) =>
		isCode(token) ? token : { kind: 'space' as const, text: ' ' },
	);
	const code = tokens.filter(isCode);
	if (code[0]?.text.toUpperCase() === 'WHERE') code.shift();
	if (code.at(-1)?.text === ';') code.pop();
	if (code.length === 0) return undefined;

	const refuse = (why: string): InputError =>
		new InputError(
			`The condition "${text.trim().slice(0, 200)}" ${why}`,
			"Write one condition on the table's own columns, such as WERKS = '1000' AND MENGE > 0.",
		);
	let depth = 0;
	for (const { text: word } of code) {
		if (word === '(') depth++;
		if (word === ')' && --depth < 0) break;
		if (word.toUpperCase() === 'SELECT') throw refuse('has a subquery');
		if (word === ';' || word === '?') throw refuse(`has a "${word}" outside quotes`);
	}
	if (depth !== 0) throw refuse('has brackets that do not match');
	const kept = tokens.slice(tokens.indexOf(code[0]), tokens.indexOf(code[code.length - 1]) + 1);
	return `(${kept.map((token) => token.text).join('')})`;
}

/** A node's SAP client, which is the credential's when left empty. */
export function parseClient(value: unknown, credentialClient?: string): string | undefined {
	const typed = String(value ?? '').trim();
	if (typed === '') return credentialClient;
	if (typed === '*') return undefined;
	if (/^\d{1,3}$/.test(typed)) return typed.padStart(3, '0');
	throw new InputError(
		`"${typed}" is not an SAP client`,
		'Enter three digits, or * for all clients.',
	);
}

export const whereAll = (conditions: Array<string | undefined>): string => {
	const given = conditions.filter((condition) => condition !== undefined);
	return given.length > 0 ? ` WHERE ${given.join(' AND ')}` : '';
};
