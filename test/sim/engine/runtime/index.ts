import { CODES } from '../run/failure';
import { DATES } from './dates';
import { formula } from './definition';
import { NUMBERS } from './numbers';
import { SHAPES } from './shapes';
import { STRINGS } from './strings';

const ERRORS = [
	`CREATE FUNCTION sim.fail(code int4, message text) RETURNS void LANGUAGE plpgsql AS $$
	BEGIN RAISE EXCEPTION USING ERRCODE = 'HA000', MESSAGE = concat(code, ' ', message); END $$;`,
	formula(
		'error_code(state text, message text) RETURNS int4',
		`CASE state WHEN 'HA000' THEN split_part(message, ' ', 1)::int4
		${Object.entries(CODES)
			.map(([state, code]) => `WHEN '${state}' THEN ${code}`)
			.join(' ')} ELSE 2 END`,
	),
];

const ARRAYS = [
	formula('first(list anyarray) RETURNS anyelement', 'list[1]'),
	formula('last(list anyarray) RETURNS anyelement', 'list[cardinality(list)]'),
];

/** Notes the session's latest identity value. One that the user gave comes with its sequence. */
const IDENTITY = `CREATE FUNCTION sim.identity(sequence regclass, value int8) RETURNS int8 LANGUAGE plpgsql AS $$
	BEGIN
		IF sequence IS NOT NULL AND value > (SELECT coalesce(pg_sequence_last_value(sequence), seqstart - 1)
			FROM pg_sequence WHERE seqrelid = sequence AND seqincrement > 0) THEN PERFORM setval(sequence, value); END IF;
		PERFORM set_config('sim.identity', value::text, false);
		RETURN value;
	END $$;`;

/** The database's own locale is C, which knows the case of ASCII letters only. */
const LETTERS = `DO $$ BEGIN
	EXECUTE format('CREATE COLLATION sim.letters FROM %I', (SELECT collname FROM pg_collation
		WHERE collname IN ('und-x-icu', 'C.utf8', 'C') ORDER BY collname DESC LIMIT 1));
END $$;`;

/** Stable, so that a query which does not ask for a table's size does not measure it. */
const ROW_COUNT = `CREATE FUNCTION sim.table_size(id int8) RETURNS int8 LANGUAGE plpgsql STABLE AS $$
	BEGIN RETURN pg_total_relation_size(to_regclass('t' || id)); END $$;
	CREATE FUNCTION sim.row_count(id int8) RETURNS int8 LANGUAGE plpgsql STABLE AS $$
	DECLARE total int8;
	BEGIN EXECUTE 'SELECT count(*) FROM t' || id INTO total; RETURN total;
	EXCEPTION WHEN undefined_table THEN RETURN 0; END $$;`;

/** What translated SQL calls, installed once in each database. */
export const RUNTIME = [
	'CREATE SCHEMA sim; CREATE TABLE sim.catalog (key text PRIMARY KEY, entry text);',
	LETTERS,
	ROW_COUNT,
	IDENTITY,
	...[ERRORS, ARRAYS, STRINGS, NUMBERS, DATES, SHAPES].flat(),
].join('\n');
