import { fail } from '../errors';
import { parseGrant, parseUser } from './access';
import type { Name } from './ast';
import { isDataType } from './dataType';
import { parseQuery } from './query';
import { parseBlock, parseParameters, parseVariableType } from './script';
import type { Ddl, ObjectKind, TriggerDefinition } from './statements';
import {
	parseCreateTable,
	parseElements,
	parseSequenceOptions,
	parseTableChange,
	skipIndexType,
} from './table';
import type { Tokens } from './tokens';

const FUNCTION_OPTIONS = [
	'LANGUAGE SQLSCRIPT',
	'SQL SECURITY DEFINER',
	'SQL SECURITY INVOKER',
	'READS SQL DATA',
	'DETERMINISTIC',
];

function parseIndex(tokens: Tokens): Ddl | undefined {
	const unique = tokens.accept('UNIQUE');
	skipIndexType(tokens);
	if (!tokens.accept('INDEX')) return unique ? tokens.unexpected() : undefined;
	const name = tokens.name();
	tokens.expect('ON');
	const table = tokens.name();
	const columns = tokens.enclosedList(() => ({
		name: tokens.identifier(),
		descending: tokens.acceptAny('ASC', 'DESC') === 'DESC',
	}));
	tokens.acceptAny('ASC', 'DESC');
	tokens.acceptAny('ONLINE PREFERRED', 'ONLINE');
	return { kind: 'createIndex', name, table, unique, columns };
}

function parseAliases(tokens: Tokens): TriggerDefinition['aliases'] {
	return tokens.list(() => {
		const image = tokens.expect('OLD', 'NEW');
		const isTable = tokens.expect('ROW', 'TABLE') === 'TABLE';
		tokens.accept('AS');
		return { image, isTable, name: tokens.identifier() };
	});
}

function parseTrigger(tokens: Tokens): TriggerDefinition {
	const timing = tokens.expect('BEFORE', 'AFTER');
	const events: string[] = [];
	let updateOf;
	do {
		events.push(tokens.expect('INSERT', 'UPDATE', 'DELETE'));
		const filter = events.at(-1) === 'UPDATE' && tokens.acceptAny('OF', 'EXCEPT OF');
		if (filter)
			updateOf = { except: filter !== 'OF', columns: tokens.list(() => tokens.identifier()) };
	} while (tokens.accept('OR'));
	tokens.expect('ON');
	const table = tokens.name();
	const aliases = tokens.after('REFERENCING', parseAliases) ?? [];
	const level = tokens.after('FOR EACH', () => tokens.expect('ROW', 'STATEMENT')) ?? 'ROW';
	if (tokens.acceptAny('FOLLOWS', 'PRECEDES')) fail(7, 'the stand-in does not order triggers');
	tokens.accept('ONLINE');
	return { table, timing, events, updateOf, aliases, level, body: parseBlock(tokens) };
}

function parseProcedure(tokens: Tokens, replace: boolean): Ddl {
	const name = tokens.name();
	const parameters = tokens.is('(') ? parseParameters(tokens, 'DEFAULT') : [];
	tokens.accept('LANGUAGE SQLSCRIPT');
	const security = tokens.after('SQL SECURITY', () => tokens.expect('DEFINER', 'INVOKER'));
	const defaultSchema = tokens.after('DEFAULT SCHEMA', () => tokens.identifier());
	const readOnly = tokens.accept('READS SQL DATA');
	tokens.expect('AS');
	const body = parseBlock(tokens);
	const definition = { parameters, invoker: security === 'INVOKER', defaultSchema, readOnly, body };
	return { kind: 'createProcedure', name, replace, definition, text: tokens.sql };
}

function parseFunction(tokens: Tokens, replace: boolean): Ddl {
	const name = tokens.name();
	const parameters = tokens.is('(') ? parseParameters(tokens, 'DEFAULT') : [];
	tokens.expect('RETURNS');
	const isScalar = !tokens.is('TABLE') && isDataType(tokens.peek(1));
	const result = {
		name: isScalar ? tokens.identifier() : '',
		direction: 'out' as const,
		...parseVariableType(tokens),
	};
	while (tokens.acceptAny(...FUNCTION_OPTIONS));
	tokens.expect('AS');
	const definition = { parameters, result, body: parseBlock(tokens) };
	return { kind: 'createFunction', name, replace, definition, text: tokens.sql };
}

function parseView(tokens: Tokens, replace: boolean): Ddl {
	const name = tokens.name();
	const columnNames = tokens.is('(') && !tokens.is('( IN') ? tokens.identifiers() : undefined;
	const parameters = tokens.is('(') ? parseParameters(tokens, 'DEFAULT') : [];
	tokens.expect('AS');
	const start = tokens.position;
	const definition = { columnNames, parameters, query: parseQuery(tokens) };
	const text = tokens.textSince(start);
	tokens.accept('WITH READ ONLY');
	return { kind: 'createView', name, replace, definition, text };
}

function parseSynonymName(tokens: Tokens, isPublic: boolean): Name {
	return isPublic ? { schema: 'PUBLIC', name: tokens.identifier() } : tokens.name();
}

function parseReplaceable(tokens: Tokens): Ddl | undefined {
	const replace = tokens.accept('OR REPLACE');
	const text = tokens.sql;
	if (tokens.accept('VIEW')) return parseView(tokens, replace);
	if (tokens.accept('PROCEDURE')) return parseProcedure(tokens, replace);
	if (tokens.accept('FUNCTION')) return parseFunction(tokens, replace);
	if (tokens.accept('TRIGGER')) {
		const name = tokens.name();
		return { kind: 'createTrigger', name, replace, text, definition: parseTrigger(tokens) };
	}
	const synonym = tokens.acceptAny('SYNONYM', 'PUBLIC SYNONYM');
	if (!synonym) return replace ? tokens.unexpected() : undefined;
	const name = parseSynonymName(tokens, synonym !== 'SYNONYM');
	tokens.expect('FOR');
	const first = tokens.name();
	const target =
		first.schema && tokens.accept('.') ? { schema: first.name, name: tokens.identifier() } : first;
	const database = target === first ? undefined : first.schema;
	return { kind: 'createSynonym', name, replace, text, target, database };
}

function parseDrop(tokens: Tokens): Ddl {
	const word = tokens.expect(
		...['TABLE', 'TYPE', 'VIEW', 'INDEX', 'SEQUENCE', 'PROCEDURE', 'FUNCTION', 'TRIGGER'],
		...['SYNONYM', 'PUBLIC SYNONYM'],
	);
	const name = parseSynonymName(tokens, word === 'PUBLIC SYNONYM');
	const what = (
		word === 'TYPE' ? 'table' : word.replace('PUBLIC ', '').toLowerCase()
	) as ObjectKind;
	const option = tokens.acceptAny('CASCADE', 'RESTRICT');
	if (what === 'trigger') tokens.accept('ONLINE');
	return { kind: 'drop', what, name, option };
}

function parseColumnName(tokens: Tokens): { name: Name; column: string } {
	const first = tokens.name();
	if (tokens.accept('.')) return { name: first, column: tokens.identifier() };
	return { name: { name: first.schema ?? tokens.unexpected() }, column: first.name };
}

function parseComment(tokens: Tokens): Ddl {
	const isColumn = tokens.expect('TABLE', 'VIEW', 'COLUMN') === 'COLUMN';
	const target = isColumn ? parseColumnName(tokens) : { name: tokens.name() };
	tokens.expect('IS');
	return {
		kind: 'comment',
		...target,
		text: tokens.accept('NULL') ? undefined : tokens.take('string'),
	};
}

const dropNamed = (kind: 'dropSchema' | 'dropUser' | 'dropRole') => (tokens: Tokens) => ({
	kind,
	name: tokens.identifier(),
	cascade: tokens.acceptAny('CASCADE', 'RESTRICT') === 'CASCADE',
});

const sequence = (kind: 'createSequence' | 'alterSequence') => (tokens: Tokens) => ({
	kind,
	name: tokens.name(),
	options: parseSequenceOptions(tokens),
});

/** Tried in order, so a longer opening stands before a shorter one. */
const STATEMENTS: Record<string, (tokens: Tokens) => Ddl> = {
	'CREATE SCHEMA': (tokens) => ({
		kind: 'createSchema',
		name: tokens.identifier(),
		owner: tokens.after('OWNED BY', () => tokens.identifier()),
	}),
	'CREATE USER': (tokens) => parseUser(tokens, 'createUser'),
	'CREATE ROLE': (tokens) => ({ kind: 'createRole', name: tokens.identifier() }),
	'CREATE SEQUENCE': sequence('createSequence'),
	'CREATE SCHEDULER JOB': (tokens) => ({
		kind: 'createJob',
		name: tokens.name(),
		cron: tokens.expect('CRON') && tokens.take('string'),
		enabled: tokens.acceptAny('ENABLE', 'DISABLE') === 'ENABLE',
		procedure: tokens.expect('PROCEDURE') && tokens.name(),
	}),
	'ALTER SCHEDULER JOB': (tokens) => ({
		kind: 'alterJob',
		name: tokens.name(),
		enabled: tokens.expect('ENABLE', 'DISABLE') === 'ENABLE',
	}),
	'DROP SCHEDULER JOB': (tokens) => ({ kind: 'drop', what: 'job', name: tokens.name() }),
	'CREATE TYPE': (tokens) => {
		const name = tokens.name();
		tokens.expect('AS TABLE');
		return { kind: 'createTable', name, store: 'ROW', isType: true, ...parseElements(tokens) };
	},
	CREATE: (tokens) => parseReplaceable(tokens) ?? parseIndex(tokens) ?? parseCreateTable(tokens),
	'ALTER TABLE': (tokens) => {
		const [name, change] = [tokens.name(), parseTableChange(tokens)];
		tokens.acceptAny('ONLINE PREFERRED', 'ONLINE');
		return { kind: 'alterTable', name, change };
	},
	'ALTER USER': (tokens) => parseUser(tokens, 'alterUser'),
	'ALTER SEQUENCE': sequence('alterSequence'),
	'DROP SCHEMA': dropNamed('dropSchema'),
	'DROP USER': dropNamed('dropUser'),
	'DROP ROLE': dropNamed('dropRole'),
	DROP: parseDrop,
	'RENAME TABLE': (tokens) => ({
		kind: 'renameTable',
		name: tokens.name(),
		to: tokens.expect('TO') && tokens.name(),
	}),
	'RENAME COLUMN': (tokens) => ({
		kind: 'renameColumn',
		...parseColumnName(tokens),
		to: tokens.expect('TO') && tokens.identifier(),
	}),
	'TRUNCATE TABLE': (tokens) => ({ kind: 'truncate', name: tokens.name() }),
	'COMMENT ON': parseComment,
	GRANT: (tokens) => parseGrant(tokens, 'grant'),
	REVOKE: (tokens) => parseGrant(tokens, 'revoke'),
};

export function parseDdl(tokens: Tokens): Ddl | undefined {
	const opening = tokens.acceptAny(...Object.keys(STATEMENTS));
	if (!opening) return undefined;
	const ddl = STATEMENTS[opening](tokens);
	if (tokens.parameters > 0) fail(467, 'DDL takes no parameters');
	return ddl;
}
