import { fail } from '../errors';
import { NULL } from '../types';
import { decodeText } from '../values';
import { parseDataType } from './dataType';
import { parseCondition, parseValue } from './expression';
import { parsePartitioning, parseRange } from './partitions';
import { parsePrimary } from './primary';
import { parseQuery } from './query';
import type {
	ColumnDefinition,
	ConstraintDefinition,
	CreateTable,
	MaskChange,
	ReferentialRules,
	SequenceOptions,
	TableChange,
	TableElements,
} from './statements';
import type { Tokens } from './tokens';

const INDEX_TYPES = ['INVERTED VALUE', 'INVERTED HASH', 'INVERTED INDIVIDUAL', 'BTREE', 'CPBTREE'];
const CONSTRAINT_OPENINGS = ['CONSTRAINT', 'PRIMARY KEY', 'UNIQUE', 'CHECK (', 'FOREIGN KEY'];

export const skipIndexType = (tokens: Tokens) => tokens.acceptAny(...INDEX_TYPES);

export function parseSequenceOptions(tokens: Tokens): SequenceOptions {
	const options: SequenceOptions = {};
	for (;;) {
		if (tokens.acceptAny('START WITH', 'RESTART WITH')) options.start = tokens.integer();
		else if (tokens.accept('INCREMENT BY')) options.increment = tokens.integer();
		else if (tokens.accept('MINVALUE')) options.min = tokens.integer();
		else if (tokens.accept('MAXVALUE')) options.max = tokens.integer();
		else if (tokens.accept('CACHE')) options.cache = tokens.integer();
		else if (tokens.accept('NO CACHE')) options.cache = '1';
		else if (tokens.accept('CYCLE')) options.cycle = true;
		else if (tokens.accept('NO CYCLE')) options.cycle = false;
		else if (tokens.accept('RESET BY')) parseQuery(tokens);
		else if (!tokens.acceptAny('NO MINVALUE', 'NO MAXVALUE')) return options;
	}
}

function parseReferences(tokens: Tokens, columns: string[]): ConstraintDefinition {
	tokens.expect('REFERENCES');
	const parent = tokens.name();
	const parentColumns = tokens.is('(') ? tokens.identifiers() : undefined;
	const rules: ReferentialRules = {};
	while (tokens.accept('ON')) {
		rules[tokens.expect('DELETE', 'UPDATE')] = tokens.expect(
			'CASCADE',
			'RESTRICT',
			'SET NULL',
			'SET DEFAULT',
		);
	}
	return { kind: 'foreign', columns, parent, parentColumns, rules };
}

function parseConstraint(tokens: Tokens, column?: string): ConstraintDefinition {
	const name = tokens.after('CONSTRAINT', () => tokens.identifier());
	const columns = () => (column ? [column] : tokens.identifiers());
	if (tokens.accept('CHECK')) {
		const start = tokens.position;
		const condition = tokens.enclosed(parseCondition);
		return { kind: 'check', name, condition, text: tokens.textSince(start).slice(1, -1) };
	}
	if (column ? tokens.is('REFERENCES') : tokens.accept('FOREIGN KEY')) {
		return { name, ...parseReferences(tokens, columns()) };
	}
	const kind = tokens.expect('PRIMARY KEY', 'UNIQUE') === 'UNIQUE' ? 'unique' : 'primary';
	skipIndexType(tokens);
	return { kind, name, columns: columns() };
}

function parseDefault(tokens: Tokens): ColumnDefinition['default'] {
	const start = tokens.position;
	const expr = tokens.is('(') ? tokens.unexpected() : parsePrimary(tokens);
	if (expr.kind === 'literal' && tokens.peek(-1).kind === 'string') {
		return { expr, text: decodeText(expr.value!) };
	}
	if (expr.kind === 'literal' && expr.value === null) return undefined;
	const isConstant =
		/literal|cast/.test(expr.kind) ||
		(expr.kind === 'call' && (!tokens.is(')', -1) || expr.name.endsWith('TIMESTAMP')));
	return isConstant ? { expr, text: tokens.textSince(start) } : tokens.unexpected(-1);
}

function parseFormula(tokens: Tokens, calculated: boolean): ColumnDefinition['generated'] {
	const start = tokens.position;
	return { expr: parseValue(tokens), text: tokens.textSince(start), calculated };
}

function parseGeneration(tokens: Tokens, column: ColumnDefinition): void {
	const always = tokens.expect('ALWAYS AS', 'BY DEFAULT AS') === 'ALWAYS AS';
	if (tokens.accept('IDENTITY')) {
		column.identity = {
			always,
			options: tokens.is('(') ? tokens.enclosed(parseSequenceOptions) : {},
		};
	} else column.generated = parseFormula(tokens, false);
}

function parseColumn(tokens: Tokens, elements: TableElements, exists: boolean): void {
	const name = tokens.identifier();
	const isUntyped =
		tokens.is('AS') || (exists && ['DEFAULT', 'NULL', 'NOT'].some((word) => tokens.is(word)));
	const column: ColumnDefinition = {
		name,
		type: isUntyped ? NULL : parseDataType(tokens, 'column'),
	};
	elements.columns.push(column);
	for (;;) {
		if (tokens.accept('NOT NULL')) column.nullable = false;
		else if (tokens.accept('NULL')) column.nullable = true;
		else if (tokens.accept('DEFAULT')) column.default = parseDefault(tokens);
		else if (tokens.accept('GENERATED')) parseGeneration(tokens, column);
		else if (tokens.accept('AS')) column.generated = parseFormula(tokens, true);
		else if (tokens.accept('COMMENT')) column.comment = tokens.take('string');
		else if (tokens.accept('HIDDEN')) column.hidden = true;
		else if (tokens.accept('MEMORY THRESHOLD')) tokens.next();
		else if ([...CONSTRAINT_OPENINGS, 'REFERENCES'].some((phrase) => tokens.is(phrase))) {
			elements.constraints.push(parseConstraint(tokens, name));
		} else return;
	}
}

const isConstraint = (tokens: Tokens) => CONSTRAINT_OPENINGS.some((phrase) => tokens.is(phrase));

export function parseElements(tokens: Tokens, { exist = false } = {}): TableElements {
	const elements: TableElements = { columns: [], constraints: [] };
	tokens.enclosedList(() => {
		if (isConstraint(tokens)) elements.constraints.push(parseConstraint(tokens));
		else parseColumn(tokens, elements, exist);
	});
	return elements;
}

/** Storage options have no effect here. */
function skipStorageOption(tokens: Tokens): boolean {
	if (tokens.accept('UNLOAD PRIORITY')) return Boolean(tokens.integer());
	return Boolean(
		tokens.acceptAny('AUTO MERGE', 'NO AUTO MERGE', 'PAGE LOADABLE', 'COLUMN LOADABLE'),
	);
}

/** Of the two modes only DEFAULT is known here. */
function parseMasks(tokens: Tokens, verb: string): MaskChange[] | undefined {
	if (!tokens.acceptAny(`${verb} MASK`, `${verb} DEFAULT MASK`)) return undefined;
	return tokens.enclosedList(() => {
		const column = tokens.identifier();
		if (verb === 'DROP') return { column };
		tokens.expect('USING');
		const start = tokens.position;
		return { column, mask: { expr: parseValue(tokens), text: tokens.textSince(start) } };
	});
}

export function parseCreateTable(tokens: Tokens): CreateTable {
	if (tokens.accept('GLOBAL TEMPORARY')) fail(7, 'the stand-in has no global temporary tables');
	const temporary = tokens.accept('LOCAL TEMPORARY');
	const store = tokens.acceptAny('ROW', 'COLUMN') ?? 'COLUMN';
	tokens.expect('TABLE');
	const name = tokens.name();
	if (temporary !== name.name.startsWith('#')) tokens.unexpected(-1);
	const table: CreateTable = { kind: 'createTable', name, store, columns: [], constraints: [] };
	if (tokens.is('(') && (tokens.is(',', 2) || tokens.is(')', 2))) {
		table.columnNames = tokens.identifiers();
		if (!tokens.is('AS')) tokens.unexpected();
	}
	if (tokens.accept('LIKE')) table.like = tokens.name();
	else if (tokens.accept('AS')) table.query = parseQuery(tokens);
	else Object.assign(table, parseElements(tokens));
	const data = tokens.acceptAny('WITH DATA', 'WITH NO DATA');
	table.withData = data ? data === 'WITH DATA' : Boolean(table.query);
	table.masks = parseMasks(tokens, 'WITH');
	do {
		table.comment ??= tokens.after('COMMENT', () => tokens.take('string'));
		table.partitioned ??= tokens.after('PARTITION BY', parsePartitioning);
	} while (skipStorageOption(tokens));
	return table;
}

export function parseTableChange(tokens: Tokens): TableChange {
	const store = tokens.acceptAny('ROW', 'COLUMN');
	if (store) return { kind: 'store', store };
	const masks =
		parseMasks(tokens, 'ADD') ?? parseMasks(tokens, 'ALTER') ?? parseMasks(tokens, 'DROP');
	if (masks) return { kind: 'masks', masks };
	const partition = tokens.acceptAny('ADD PARTITION', 'DROP PARTITION');
	if (partition) {
		if (tokens.is('(')) tokens.identifiers();
		return { kind: 'partition', adds: partition === 'ADD PARTITION', range: parseRange(tokens) };
	}
	const action = tokens.expect('ADD', 'ALTER', 'DROP', 'ENABLE TRIGGER', 'DISABLE TRIGGER');
	if (action === 'ALTER') return { kind: 'alter', ...parseElements(tokens, { exist: true }) };
	if (action === 'ADD') {
		if (!isConstraint(tokens)) return { kind: 'add', ...parseElements(tokens) };
		return { kind: 'add', columns: [], constraints: [parseConstraint(tokens)] };
	}
	if (action === 'DROP') {
		if (tokens.accept('PRIMARY KEY')) return { kind: 'dropConstraint' };
		if (tokens.accept('CONSTRAINT')) return { kind: 'dropConstraint', name: tokens.identifier() };
		return { kind: 'dropColumns', columns: tokens.identifiers() };
	}
	const trigger = tokens.isIdentifier() ? tokens.name() : undefined;
	return { kind: 'triggers', enabled: action === 'ENABLE TRIGGER', trigger };
}
