import { HanaCode, HanaError, hasCode } from '../../../core/driver/error';
import type { Session } from '../../../core/driver/session';
import { quote } from '../../../core/sql/identifier';
import { lex, unquote } from '../../../core/sql/lexer';

const INVALID_COLUMN = /invalid column name: (?:\S*\.)?([^\s:.]+)/;
const MAX_NAMES = 500;

/**
 * Runs `send`. When HANA misses a column that only differs in case, as all of Business One's do
 * without quotes, the error also says how to write it.
 */
export async function withSpellingHint<T>(
	session: Session,
	sql: string,
	send: () => Promise<T>,
): Promise<T> {
	return await send().catch(async (error: HanaError) => {
		const missed = hasCode(error, HanaCode.invalidColumn) && INVALID_COLUMN.exec(error.message);
		const spellings = missed ? await spellingsOf(session, sql, missed[1]).catch(() => []) : [];
		if (spellings.length === 0) throw error;
		const { kind, code, sqlState } = error;
		throw new HanaError(`${error.message}. Write ${spellings.map(quote).join(' or ')}`, {
			kind,
			code,
			sqlState,
			hint: 'HANA turns a name without quotes into upper case. In double quotes, its case must be exact.',
		});
	});
}

/** Every name in the statement is tried as a table's, which needs no parser. */
async function spellingsOf(session: Session, sql: string, missed: string): Promise<string[]> {
	const written = lex(sql).flatMap((token) => {
		if (token.kind === 'identifier') return [unquote(token)];
		return token.kind === 'word' ? [token.text.toUpperCase()] : [];
	});
	const names = [...new Set(written)].slice(0, MAX_NAMES);
	const columnsOf = (kind: string): string =>
		`SELECT COLUMN_NAME FROM SYS.${kind}_COLUMNS
		WHERE ${kind}_NAME IN (${names.map(() => '?').join(', ')}) AND UPPER(COLUMN_NAME) = UPPER(?)`;
	const values = [...names, missed];
	const { rows } = await session.query(`${columnsOf('TABLE')} UNION ${columnsOf('VIEW')}`, [
		...values,
		...values,
	]);
	return (rows.flat() as string[]).filter((name) => name !== missed);
}
