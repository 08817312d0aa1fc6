import { InputError } from '../errors';
import { withoutMarks } from './expressions';
import { isCode, lex, PARAMETER, type Token, unquote } from './lexer';

const MAX_STATEMENT_LENGTH = 2_000_000;

/** A token that holds parameters, and what its place in the statement makes of them. */
export interface ParameterToken {
	/** Its index in the template's texts. */
	at: number;
	/** Plain text and parameter names in turn, starting and ending with text. */
	pieces: string[];
	/** `literal` and `text` are for where HANA takes no bind. `text` is always in quotes. */
	form: 'bind' | 'literal' | 'text' | 'identifier';
	/** True in a condition or a query, where text longer than a column is no fault. */
	compared: boolean;
	/** True where the value only decides which rows are meant, and is neither stored nor given back. */
	inCondition: boolean;
	/** True right after a comparison, where an array cannot be what was meant. */
	scalar: boolean;
	/** For a whole member of an IN list: the indexes of the commas beside it. */
	list?: { before?: number; after?: number };
	/** In `IN ((p))` and `VALUES ((p))` the parameter has taken the SQL's own brackets. */
	tookBrackets: boolean;
}

/** A statement that was read once, to be filled for any number of items. */
export interface Template {
	texts: string[];
	slots: ParameterToken[];
	/** Its tokens without spaces and comments. */
	code: Token[];
	/** The first keyword, in upper case. */
	verb: string;
	names: string[];
}

/** What holds between a pair of brackets, or between CASE and END. */
interface Scope {
	/** The word before the opening bracket. */
	opener: string;
	noBinds: boolean;
	placeholder: boolean;
	compared: boolean;
	inCondition: boolean;
}

const words = (list: string): Set<string> => new Set(list.split(' '));
const TAKES_BINDS = words('SELECT WITH INSERT UPDATE DELETE UPSERT REPLACE MERGE CALL DO');
const STARTS_CONDITION = words('WHERE ON HAVING WHEN');
const ENDS_CONDITION = words('SELECT SET VALUES JOIN GROUP ORDER LIMIT WITH');
const STARTS_ASSIGNMENT = words('SET VALUES');
const TYPED_LITERAL = words('DATE TIME TIMESTAMP UTCTIMESTAMP X');
const COMPARISON = words('= < > LIKE BETWEEN');
const BEFORE_NAME = words('FROM JOIN INTO UPDATE UPSERT CALL BY .');
const FROM_A_VALUE = words('EXTRACT TRIM SUBSTRING SUBSTRING_REGEXPR SUBSTR_REGEXPR');

export const keyword = (token?: Token): string =>
	token?.kind === 'word' || token?.kind === 'symbol' ? token.text.toUpperCase() : '';

export function checkLength(sql: string): void {
	if (sql.length <= MAX_STATEMENT_LENGTH) return;
	throw new InputError(
		`The statement is longer than the limit of ${MAX_STATEMENT_LENGTH.toLocaleString('en-US')} characters`,
		'Pass long values as ((parameters)), or split the work into several statements.',
	);
}

export function parseTemplate(sql: string): Template {
	checkLength(sql);
	const tokens = lex(sql, { parameters: true });
	// HANA takes no closing semicolon from a driver.
	tokens.length = tokens.findLastIndex((token) => isCode(token) && token.text !== ';') + 1;
	if (tokens.length === 0) throw new InputError('The SQL is empty', 'Enter a statement.');
	return new Parser(tokens).parse();
}

class Parser {
	private readonly texts: string[];
	private readonly code: Token[];
	/** For each token of `code`, its index among all tokens. */
	private readonly places: number[] = [];
	private readonly outer: Scope[] = [];
	private scope: Scope;
	private readonly verb: string;
	private inDynamicSql = false;

	constructor(tokens: Token[]) {
		this.texts = tokens.map(sentText);
		this.code = tokens.filter((token, at) => isCode(token) && this.places.push(at));
		this.verb = keyword(this.code.find(({ text }) => text !== '('));
		const noBinds = !TAKES_BINDS.has(this.verb);
		this.scope = { opener: '', noBinds, placeholder: false, compared: false, inCondition: false };
	}

	parse(): Template {
		const slots: ParameterToken[] = [];
		for (const [index, token] of this.code.entries()) {
			this.follow(token, index);
			const pieces = piecesOf(token);
			if (pieces.length > 1) slots.push(this.slotAt(index, pieces));
		}
		const names = slots.flatMap(({ pieces }) => pieces.filter((_, index) => index % 2 === 1));
		const { texts, code, verb } = this;
		return { texts, slots, code, verb, names: [...new Set(names)] };
	}

	private wordAt(index: number): string {
		return keyword(this.code[index]);
	}

	private follow(token: Token, index: number): void {
		const word = keyword(token);
		if (word === '(' || word === 'CASE') {
			this.outer.push(this.scope);
			const opener = word === 'CASE' ? word : this.wordAt(index - 1);
			this.scope = { ...this.scope, opener, noBinds: this.scope.noBinds || opener === 'HINT' };
		} else if (word === ')' || (word === 'END' && this.scope.opener === 'CASE')) {
			this.scope = this.outer.pop() ?? this.scope;
		} else if (word === 'SELECT' || STARTS_CONDITION.has(word)) this.scope.compared = true;
		else if (STARTS_ASSIGNMENT.has(word)) this.scope.compared = false;
		// A block takes binds in its parameter list only.
		else if (word === 'BEGIN' && this.verb === 'DO') this.scope.noBinds = true;
		else if (word === 'EXEC' || word === 'IMMEDIATE') this.inDynamicSql = this.scope.noBinds;
		else if (word === ';' || word === 'USING') this.inDynamicSql = false;
		else if (/^'PLACEHOLDER'$/i.test(token.text) && this.wordAt(index + 1) === '=') {
			this.scope.placeholder = true;
		}
		// `IN (SELECT a, b` is no list.
		if (word === 'SELECT') this.scope.opener = '';
		if (STARTS_CONDITION.has(word)) this.scope.inCondition = true;
		else if (ENDS_CONDITION.has(word)) this.scope.inCondition = false;
		// The result of a CASE is used as the CASE is.
		else if (word === 'THEN') this.scope.inCondition = this.outer.at(-1)?.inCondition ?? false;
	}

	private slotAt(index: number, pieces: string[]): ParameterToken {
		if (this.inDynamicSql) {
			throw new InputError(
				'A parameter cannot be part of the text that EXEC or EXECUTE IMMEDIATE runs',
				'Its value would be run as SQL. Pass it with USING instead.',
			);
		}
		const form = this.formAt(index);
		let first = index;
		if (form === 'bind' && this.code[index].kind === 'string' && this.hasPrefix(index, 'N')) {
			this.texts[this.places[--first]] = '';
		}
		if (form === 'bind' && this.code[index].kind === 'parameter') this.refuseAsName(index);
		const { compared, inCondition } = this.scope;
		const isWhole = pieces.length === 3 && pieces[0] === '' && pieces[2] === '';
		return {
			at: this.places[index],
			pieces,
			form,
			compared,
			inCondition,
			scalar: compared && COMPARISON.has(this.wordAt(first - 1)) && this.wordAt(first - 2) !== '=',
			list: isWhole && form !== 'identifier' ? this.listAround(first, index) : undefined,
			tookBrackets: this.tookBrackets(index),
		};
	}

	private hasPrefix(index: number, prefix: string): boolean {
		return this.wordAt(index - 1) === prefix && this.places[index - 1] === this.places[index] - 1;
	}

	private formAt(index: number): ParameterToken['form'] {
		const { kind } = this.code[index];
		if (kind === 'identifier') return 'identifier';
		if (this.scope.placeholder) return 'text';
		if (kind === 'string' && TYPED_LITERAL.has(this.wordAt(index - 1))) return 'text';
		if (!this.scope.noBinds) return 'bind';
		return kind === 'string' ? 'text' : 'literal';
	}

	private tookBrackets(index: number): boolean {
		const before = this.wordAt(index - 1);
		const startsList =
			before === 'IN' && this.scope.compared && !this.scope.opener.endsWith('_REGEXPR');
		return this.code[index].kind === 'parameter' && (startsList || before === 'VALUES');
	}

	private listAround(first: number, last: number): ParameterToken['list'] {
		const [before, after] = [this.wordAt(first - 1), this.wordAt(last + 1)];
		if (before === 'IN' && this.tookBrackets(last)) return {};
		const isMember = (before === '(' || before === ',') && (after === ')' || after === ',');
		if (this.scope.opener !== 'IN' || !isMember) return undefined;
		return {
			before: before === ',' ? this.places[first - 1] : undefined,
			after: after === ',' ? this.places[last + 1] : undefined,
		};
	}

	private refuseAsName(index: number): void {
		const before = this.wordAt(index - 1);
		const fromValue =
			before === 'FROM' &&
			(FROM_A_VALUE.has(this.scope.opener) ||
				this.scope.opener.endsWith('_REGEXPR') ||
				this.wordAt(index - 2) === 'SYSTEM_TIME');
		if ((BEFORE_NAME.has(before) && !fromValue) || this.wordAt(index + 1) === '.') {
			throw new InputError(
				`A parameter or expression stands where the SQL needs a name, after ${this.code[index - 1].text}`,
				'Put it in double quotes, as in "((table))". Without them it is a value.',
			);
		}
	}
}

function sentText({ kind, text }: Token): string {
	if (kind === 'comment') return withoutMarks(text);
	// SQL copied from a web page or a document brings no-break spaces along.
	return kind === 'space' ? text.replace(/[^\t\r\n]/g, ' ') : text;
}

function piecesOf(token: Token): string[] {
	if (token.kind === 'parameter') return token.text.split(PARAMETER);
	const isQuoted = token.kind === 'string' || token.kind === 'identifier';
	return isQuoted && token.text.includes('((') ? unquote(token).split(PARAMETER) : [];
}
