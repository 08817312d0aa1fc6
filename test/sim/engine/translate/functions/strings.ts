import { fail } from '../../errors';
import {
	BIGINT,
	familyOf,
	INTEGER,
	isLob,
	isTemporal,
	lengthOf,
	NCLOB,
	nvarchar,
	TIMESTAMP,
	varbinary,
} from '../../types';
import { textSql } from '../../values';
import { concatenate } from '../arithmetic';
import { asBytes, convert } from '../convert';
import { translate, translateAs } from '../expression';
import type { Typed } from '../scope';
import { fixed, generic, requireArguments, type Scalar } from './signature';

const TEXT = nvarchar();
const BYTES = varbinary();

const textType = ({ type }: Typed) =>
	isLob(type) ? NCLOB : familyOf(type) === 'text' ? nvarchar(lengthOf(type)) : TEXT;

/** A function whose result is no longer than its first argument, which may be binary. */
function part(takes: (typeof TEXT)[], write: (text: string, ...rest: string[]) => string): Scalar {
	const scalar = generic([TEXT, ...takes], (value, ...rest) => {
		const type = familyOf(value.type) === 'binary' ? value.type : textType(value);
		return { sql: write(convert(value, type), ...rest), type };
	});
	return (scope, call) => {
		requireArguments(call, write.length, takes.length + 1);
		return scalar(scope, call);
	};
}

const toText = generic([TEXT, TEXT], (value, format = '') => {
	if (value.type.name === 'BLOB') return { sql: `sim.of_utf8(${value.sql})`, type: TEXT };
	if (!format)
		return { sql: convert(value, TEXT), type: isLob(value.type) ? TEXT : textType(value) };
	if (!isTemporal(value.type))
		return { sql: `btrim(to_char(${value.sql}, ${format}))`, type: TEXT };
	return { sql: `sim.format_stamp(${convert(value, TIMESTAMP)}, ${format})`, type: TEXT };
});

const length = generic([TEXT], (value) => ({
	sql: `length(${familyOf(value.type) === 'binary' ? value.sql : convert(value, TEXT)})`,
	type: INTEGER,
}));

const concat: Scalar = (scope, call) => {
	requireArguments(call, 2, 2);
	return concatenate(translate(scope, call.args[0]), translate(scope, call.args[1]));
};

function hash(size: number, write: (bytes: string) => string): Scalar {
	return (scope, call) => {
		requireArguments(call, 1, Infinity);
		const parts = call.args.map((arg) => translate(scope, arg, BYTES));
		const wrong = parts.find(({ type }) => familyOf(type) !== 'binary');
		if (wrong) fail(266, `${wrong.type.name} type is incompatible with VARBINARY type`);
		return { sql: write(parts.map(({ sql }) => sql).join(' || ')), type: varbinary(size) };
	};
}

/** Text that is padded or replaced may outgrow 5,000 characters, as in HANA. */
function growing(
	takes: (typeof TEXT)[],
	least: number,
	write: (...args: string[]) => string,
): Scalar {
	return (scope, call) => {
		requireArguments(call, least, takes.length + 1);
		const first = translate(scope, call.args[0]);
		const rest = call.args.slice(1).map((arg, index) => translateAs(scope, arg, takes[index]));
		return { sql: write(convert(first, TEXT), ...rest), type: isLob(first.type) ? NCLOB : TEXT };
	};
}

const padding = (name: string) => growing([INTEGER, TEXT], 2, (...args) => `${name}(${args})`);
const substring = part([INTEGER, INTEGER], (text, from, count = '') =>
	count
		? `substr(${text}, greatest(${from}, 1), greatest(${count}, 0))`
		: `substr(${text}, ${from})`,
);
const REGEX = [TEXT, TEXT, TEXT, INTEGER, INTEGER, INTEGER];
const matched = fixed(
	REGEX,
	TEXT,
	(text, pattern, flags, from, occurrence, group) =>
		`regexp_substr(${[text, pattern, from, occurrence, flags, group]})`,
);
const locate = fixed(
	[TEXT, TEXT, INTEGER, INTEGER],
	INTEGER,
	(text, sought, from = '', occurrence = '1') =>
		from ? `sim.locate(${[text, sought, from, occurrence]})` : `strpos(${text}, ${sought})`,
);
const cased = (name: string) =>
	part([], (text) => `(${name}(${text} COLLATE sim.letters) COLLATE "default")`);
const doubling = (mark: string) =>
	growing([], 1, (text) => `replace(${text}, ${textSql(mark)}, ${textSql(mark + mark)})`);
const toBinary = generic([BYTES], (value) => ({
	sql: convert(asBytes(value), BYTES),
	type: BYTES,
}));

export const STRING_FUNCTIONS: Record<string, Scalar> = {
	TO_VARCHAR: toText,
	TO_NVARCHAR: toText,
	TO_CHAR: toText,
	TO_BINARY: toBinary,
	TO_VARBINARY: toBinary,
	LENGTH: length,
	CONCAT: concat,
	CONCAT_NAZ: fixed([TEXT, TEXT], TEXT, (a, b) => `coalesce(${a} || ${b}, ${a}, ${b})`),
	UPPER: cased('upper'),
	UCASE: cased('upper'),
	LOWER: cased('lower'),
	LCASE: cased('lower'),
	INITCAP: cased('initcap'),
	ESCAPE_SINGLE_QUOTES: doubling("'"),
	ESCAPE_DOUBLE_QUOTES: doubling('"'),
	ABAP_ALPHANUM: fixed(
		[TEXT, INTEGER],
		TEXT,
		(text, size) =>
			`CASE WHEN ${text} ~ '^ *[0-9]+$' THEN lpad(ltrim(${text}), greatest(${size}, length(ltrim(${text}))), '0') ELSE ${text} END`,
	),
	SUBSTRING: substring,
	SUBSTR: substring,
	LEFT: part([INTEGER], (text, count) => `substr(${text}, 1, greatest(${count}, 0))`),
	RIGHT: part([INTEGER], (text, count) => `right(${text}, greatest(${count}, 0))`),
	TRIM: part([TEXT], (text, set = "' '") => `btrim(${text}, ${set})`),
	LTRIM: part([TEXT], (text, set = "' '") => `ltrim(${text}, ${set})`),
	RTRIM: part([TEXT], (text, set = "' '") => `rtrim(${text}, ${set})`),
	SUBSTR_BEFORE: part(
		[TEXT],
		(text, mark) => `left(${text}, greatest(strpos(${text}, ${mark}) - 1, 0))`,
	),
	SUBSTR_AFTER: part([TEXT], (text, mark) => `sim.after(${text}, ${mark})`),
	LPAD: padding('lpad'),
	RPAD: padding('rpad'),
	REPLACE: growing([TEXT, TEXT], 3, (...args) => `replace(${args})`),
	REPLACE_REGEXPR: growing(
		[TEXT, TEXT, INTEGER, INTEGER, TEXT],
		6,
		(text, pattern, flags, from, occurrence, replacement) =>
			`regexp_replace(${[text, pattern, replacement, from, occurrence, flags]})`,
	),
	SUBSTR_REGEXPR: matched,
	SUBSTRING_REGEXPR: matched,
	LOCATE_REGEXPR: fixed(
		REGEX,
		INTEGER,
		(text, pattern, flags, from, occurrence, group) =>
			`regexp_instr(${[text, pattern, from, occurrence, 0, flags, group]})`,
	),
	OCCURRENCES_REGEXPR: fixed(
		REGEX,
		INTEGER,
		(text, pattern, flags, from) => `regexp_count(${[text, pattern, from, flags]})`,
	),
	LOCATE: locate,
	INSTR: locate,
	ASCII: fixed([TEXT], INTEGER, (text) => `sim.unit(${text})`),
	UNICODE: fixed([TEXT], INTEGER, (text) => `sim.unit(${text})`),
	CHAR: fixed([INTEGER], nvarchar(1), (code) => `sim.of_unit(${code})`),
	NCHAR: fixed([INTEGER], nvarchar(1), (code) => `sim.of_unit(${code})`),
	BINTOHEX: fixed([BYTES], TEXT, (bytes) => `upper(encode(${bytes}, 'hex'))`),
	HEXTOBIN: fixed([TEXT], BYTES, (hex) => `decode(${hex}, 'hex')`),
	HEXTONUM: fixed(
		[TEXT],
		BIGINT,
		(hex) => `('x' || lpad(sim.fit(${hex}, 16, 'HEXTONUM', 359), 16, '0'))::bit(64)::int8`,
	),
	BINTOSTR: fixed([BYTES], TEXT, (bytes) => `sim.of_utf8(${bytes})`),
	STRTOBIN: fixed(
		[TEXT, TEXT],
		BYTES,
		(text, codePage) => `convert(sim.utf8(${text}), 'UTF8', ${codePage})`,
	),
	HASH_SHA256: hash(32, (bytes) => `sha256(${bytes})`),
	HASH_MD5: hash(16, (bytes) => `decode(md5(${bytes}), 'hex')`),
	JSON_VALUE: fixed(
		[NCLOB, TEXT],
		TEXT,
		(json, path) => `(jsonb_path_query_first((${json})::jsonb, (${path})::jsonpath) #>> '{}')`,
	),
};
