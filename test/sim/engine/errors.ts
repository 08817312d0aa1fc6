import { SqlError } from '../contract';

/** The texts of SAP's "SQL Error Codes" page. */
const TEXTS: Record<number, string> = {
	2: 'general error',
	7: 'feature not supported',
	8: 'invalid argument',
	131: 'transaction rolled back by lock wait timeout',
	133: 'transaction rolled back by detected deadlock',
	138: 'transaction serialization failure',
	139: 'current operation cancelled by request and transaction rolled back',
	146: 'Resource busy and NOWAIT specified',
	257: 'sql syntax error',
	258: 'insufficient privilege',
	259: 'invalid table name',
	260: 'invalid column name',
	261: 'invalid index name',
	264: 'invalid datatype',
	266: 'inconsistent datatype',
	267: 'specified length too long for its datatype',
	268: 'column ambiguously defined',
	269: 'too many values',
	270: 'not enough values',
	274: 'inserted value too large for column',
	276: 'missing aggregation or grouping',
	280: 'ORDER BY item must be the number of a SELECT-list',
	286: 'identifier is too long',
	287: 'cannot insert NULL or update to NULL',
	288: 'cannot use duplicate table name',
	289: 'cannot use duplicate index name',
	294: 'cannot have more than one primary key',
	301: 'unique constraint violated',
	303: 'invalid DATE, TIME or TIMESTAMP value',
	304: 'division by zero undefined',
	305: 'single-row query returns more than one row',
	306: 'invalid cursor',
	308: 'column name already exists',
	311: 'cannot drop all columns in a table',
	312: 'sequence is exhausted',
	313: 'invalid sequence',
	314: 'numeric overflow',
	315: 'invalid synonym',
	316: 'wrong number of arguments in function invocation',
	318: 'decimal precision specifier is out of range',
	319: 'decimal scale specifier is out of range',
	320: 'cannot create index on expression with datatype LOB',
	321: 'invalid view name',
	322: 'cannot use duplicate view name',
	324: 'cannot use duplicate sequence name',
	326: 'CURRVAL of given sequence is not yet defined in this session',
	328: 'invalid name of function or procedure',
	329: 'cannot use duplicate name of function or procedure',
	330: 'cannot use duplicate synonym name',
	331: 'user name already exists',
	332: 'invalid user name',
	333: 'column not allowed',
	338: 'zero-length columns are not allowed',
	339: 'invalid number',
	340: 'not all variables bound',
	349: 'cannot CREATE UNIQUE INDEX; duplicate key found',
	350: 'cannot drop columns in the primary-key column list',
	359: 'string is too long',
	361: 'data manipulation operation not legal on this view',
	362: 'invalid schema name',
	363: 'number of index columns exceeds its maximum',
	366: 'referenced table does not have a primary key',
	386: 'cannot use duplicate schema name',
	388: 'role already exists',
	389: 'invalid role name',
	391: 'invalidated view',
	395: 'invalid user-defined type name',
	397: 'invalid object name',
	414: 'user is forced to change password',
	415: 'user is deactivated',
	416: 'user is locked; try again later',
	417: "can't drop without CASCADE specification",
	419: "can't drop with RESTRICT specification",
	426: 'number of columns mismatch',
	430: 'invalidated procedure',
	442: 'number of columns exceeds its maximum',
	445: 'invalid trigger name',
	446: 'cannot use duplicate trigger name',
	451: 'modification of subject table in trigger not allowed',
	461: 'foreign key constraint violation',
	462: 'failed on update or delete by foreign key constraint violation',
	465: 'Cannot execute trigger',
	467: 'cannot use parameter variable',
	677: 'check constraint violation',
	1281: 'wrong number or types of parameters in call',
	1287: 'identifier must be declared',
	1288: 'expression cannot be used as an assignment target',
	1299: 'no data found',
	1300: 'fetch returns more than requested number of rows',
	4736: 'Invalid scheduler job name',
	4737: 'Cannot use duplicate scheduler job name',
};

const STATES: Record<number, string> = { 131: '40001', 133: '40001', 287: '23000', 301: '23000' };

export function errorText(code: number, detail?: string): string {
	return detail ? `${TEXTS[code]}: ${detail}` : TEXTS[code];
}

export function hanaError(code: number, detail?: string, position?: number): SqlError {
	return new SqlError(code, errorText(code, detail), { sqlState: STATES[code], position });
}

export function fail(code: number, detail?: string): never {
	throw hanaError(code, detail);
}

/** HANA does not say which privilege is missing. */
export function denied(): never {
	fail(258, "Detailed info for this error can be found with guid '0000'");
}

/** The error that `work` is refused with, if any. */
export function refusalOf(work: () => unknown): SqlError | undefined {
	try {
		work();
		return undefined;
	} catch (error) {
		return asSqlError(error);
	}
}

/** Anything else is a fault of the stand-in, and is not to be passed off as HANA's answer. */
export function asSqlError(error: unknown): SqlError {
	if (error instanceof SqlError) return error;
	throw error;
}
