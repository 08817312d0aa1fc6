import { InputError } from '../errors';
import { literal, quote } from './identifier';
import { checkLength, type ParameterToken, type Template } from './template';

/** The drivers count a statement's values in 16 signed bits. */
export const MAX_BINDS = 32_000;

/** An IN list cannot be empty, but a subquery can, and NOT IN then holds for every row. */
export const EMPTY_LIST = 'SELECT NULL FROM SYS.DUMMY WHERE 1 = 0';

/** A value for one `?`, not yet checked against its type. */
export interface Bind {
	value: unknown;
	/** What a message calls it: `parameter "plant"`. */
	label: string;
	/** Compared, not stored: text longer than the column is then no fault. */
	compared: boolean;
	/** Only decides which rows are meant, so it may also be finer or larger than its column. */
	inCondition?: boolean;
}

export interface Compiled {
	sql: string;
	binds: Bind[];
}

export interface ValueSource {
	/** Throws when the name has no value. */
	get(name: string): unknown;
	label(name: string): string;
	/** The value, which is not null, as text. */
	text(name: string): string;
}

/** Fills a template. What a value holds never decides more than the length of an IN list. */
export function compile(template: Template, source: ValueSource): Compiled {
	const texts = [...template.texts];
	const binds: Bind[] = [];
	for (const slot of template.slots) {
		const label = source.label(slot.pieces[1]);
		const values = valuesOf(slot, source, label);
		if (slot.form === 'bind') {
			checkBindCount(binds.length + values.length, label);
			const { compared, inCondition } = slot;
			for (const value of values) binds.push({ value, label, compared, inCondition });
		}
		const written = values.map((value) => write(slot.form, value, label)).join(', ');
		const text = values.length > 0 ? written : closeGap(slot, texts);
		texts[slot.at] = slot.tookBrackets ? `(${text})` : text;
	}
	const sql = texts.join('');
	checkLength(sql);
	return { sql, binds };
}

export function checkBindCount(count: number, label: string): void {
	if (count <= MAX_BINDS) return;
	throw new InputError(
		`With ${label} the statement has more than the limit of ${MAX_BINDS.toLocaleString('en-US')} values`,
		'Split the list over several items, or write it to a table and join that.',
	);
}

function valuesOf(slot: ParameterToken, source: ValueSource, label: string): unknown[] {
	const [head, name, tail] = slot.pieces;
	if (slot.pieces.length > 3 || head !== '' || tail !== '') return [joined(slot, source)];
	const value = source.get(name);
	if (Array.isArray(value) && slot.list) return members(value, label);
	if (Array.isArray(value) && slot.scalar) throw notOneValue(label);
	if (slot.form === 'bind' || value === null) return [value];
	const isPlain = typeof value === 'boolean' || typeof value === 'bigint' || Number.isFinite(value);
	return [slot.form === 'literal' && isPlain ? value : source.text(name)];
}

function members(list: unknown[], label: string): unknown[] {
	checkBindCount(list.length, label);
	return Array.from(list, (member) => {
		if (typeof member !== 'object' || member === null || 'toJSON' in member) return member ?? null;
		throw new InputError(
			`The list in ${label} holds an object or another list`,
			'Give a list of plain values, such as ["1000", "2000"].',
		);
	});
}

/** As with SQL's `||`, one null makes the whole null. */
function joined({ pieces }: ParameterToken, source: ValueSource): string | null {
	const parts = pieces.map((piece, index) => {
		if (index % 2 === 0) return piece;
		const value = source.get(piece);
		if (Array.isArray(value)) throw notOneValue(source.label(piece));
		return value === null ? null : source.text(piece);
	});
	return parts.includes(null) ? null : parts.join('');
}

const notOneValue = (label: string): InputError =>
	new InputError(
		`The value of ${label} is a list, where the SQL takes one value`,
		'For a list, write IN (((name))).',
	);

function write(form: ParameterToken['form'], value: unknown, label: string): string {
	if (form === 'bind') return '?';
	if (form === 'identifier') {
		if (value) return quote(value as string);
		throw new InputError(`The value of ${label} is empty, where the SQL needs a name`);
	}
	if (value === null) return ' NULL ';
	const text = typeof value === 'object' ? (value as Date).toJSON() : String(value);
	if (form === 'text') return literal(text);
	// The spaces keep a minus or a quote from joining the one before it.
	return ` ${typeof value === 'string' || typeof value === 'object' ? literal(text) : text} `;
}

/** An empty array takes a comma beside it along, or else leaves a list of nothing. */
function closeGap({ list }: ParameterToken, texts: string[]): string {
	const comma = [list?.before, list?.after].find((at) => at !== undefined && texts[at] !== '');
	if (comma === undefined) return EMPTY_LIST;
	texts[comma] = '';
	return '';
}
