import type { Session, SqlRow, SqlType, Statement } from '../../../core/driver/session';
import { InputError } from '../../../core/errors';
import type { Bind, Compiled } from '../../../core/sql/compile';
import { lex } from '../../../core/sql/lexer';
import { ValueError } from '../../../core/values/error';
import { type Family, familyOf } from '../../../core/values/family';
import { valueWriter } from '../../../core/values/write';
import { withSpellingHint } from './spelling';
import { about } from './values';

/** An input parameter of a statement. */
interface Input {
	/** Its index among all parameters, outputs included. */
	at: number;
	type: SqlType;
	write: ReturnType<typeof valueWriter>;
}

const WIDEST: Partial<Record<Family, string>> = {
	integer: 'DECIMAL',
	decimal: 'DECIMAL',
	float: 'DECIMAL',
	date: 'TIMESTAMP',
	timestamp: 'TIMESTAMP',
};

const knownInputs = new WeakMap<Statement, Input[]>();

export async function prepare(session: Session, sql: string): Promise<Statement> {
	return await withSpellingHint(session, sql, async () => await session.prepare(sql));
}

/** The statement and its values, for one item. */
export async function prepareBound(
	session: Session,
	{ sql, binds }: Compiled,
): Promise<{ statement: Statement; values: SqlRow }> {
	const asWritten = await prepare(session, sql);
	const casts = castsFor(asWritten, binds);
	const statement = casts.size > 0 ? await session.prepare(withCasts(sql, casts)) : asWritten;
	return { statement, values: bindValues(statement, binds) };
}

/** The values, each checked against the type that HANA expects in its place. */
export function bindValues(statement: Statement, binds: Bind[]): SqlRow {
	const inputs = inputsOf(statement, binds);
	if (inputs.length !== binds.length) {
		throw new InputError(
			'The statement has a ? or :name that nothing gives a value',
			'Write ((name)) for a value. A ? is only for what a procedure or block gives back.',
		);
	}
	return binds.map(({ value, label }, index) => about(label, () => inputs[index].write(value)));
}

/**
 * HANA gives a parameter the type of the column beside it, but `AMOUNT > 1.005` is a fair question
 * about a DECIMAL(9,2). These are the wider types that such values need, by their parameter's index.
 */
export function castsFor(statement: Statement, binds: Bind[]): Map<number, string> {
	const casts = new Map<number, string>();
	for (const [index, { at, type, write }] of inputsOf(statement, binds).entries()) {
		const widest = WIDEST[familyOf(type)];
		if (!widest || !binds[index]?.inCondition) continue;
		try {
			write(binds[index].value);
		} catch (error) {
			const reason = error instanceof ValueError && error.reason;
			if (reason === 'precision' || reason === 'outOfRange') casts.set(at, widest);
		}
	}
	return casts;
}

function withCasts(sql: string, casts: Map<number, string>): string {
	let at = 0;
	const texts = lex(sql).map(({ text }) => {
		const type = text === '?' && casts.get(at++);
		return type ? `CAST(? AS ${type})` : text;
	});
	return texts.join('');
}

function inputsOf(statement: Statement, binds: Bind[]): Input[] {
	const inputs =
		knownInputs.get(statement) ??
		[...statement.parameters.entries()]
			.filter(([, { direction }]) => direction !== 'out')
			.map(([at, { type }], index) => {
				// `WERKS LIKE '%1000%'` is longer than WERKS. No driver cuts text, so it can go as it is.
				const unlimited = binds[index]?.compared && familyOf(type) === 'text';
				return { at, type, write: valueWriter(unlimited ? { name: type.name } : type) };
			});
	knownInputs.set(statement, inputs);
	return inputs;
}
