/** A HANA that does the opposite of an assumption, made by rewriting statements on their way to the driver. */
export type Rewrite = [RegExp | string, string | ((...match: string[]) => string)];

const NOTHING = 'DO BEGIN DECLARE N INTEGER; END';
const skip = (start: string): Rewrite => [new RegExp(`^${start}.*`, 's'), NOTHING];
const select = (column: string, value: string): Rewrite => [`SELECT ${column}`, `SELECT ${value}`];

/** For each check, the rewrites and what the check must then have seen. */
export const CONTRARY: Record<string, [seen: unknown, ...Rewrite[]]> = {
	typesRoundTrip: [{ altered: ['TIMESTAMP'] }, ['C15 TIMESTAMP', 'C15 SECONDDATE']],
	longLobs: [{ text: false, bytes: true }, select('NOTE', 'SUBSTRING(NOTE, 1, 5000)')],
	bulkMerge: [{ altered: ['DOUBLE'] }, ['AS DOUBLE', 'AS REAL']],
	rowChecksums: [expect.arrayContaining(['00ff']), ['BINTOHEX(C5)', 'LOWER(BINTOHEX(C5))']],
	longHashes: [[expect.any(String)], [/STRING_AGG\(.*''\)/, 'LEFT($&, 5000)']],
	batchCounts: [
		[2, 2, 2],
		['ID <= ?', 'ID <= ? + 2'],
	],
	emptyList: [{ notIn: [0] }, [/ WHERE 1 = 0/g, '']],
	parameterTypes: [{ types: ['NVARCHAR', 'NVARCHAR'] }, ['DUE = ?', 'TO_NVARCHAR(DUE) = ?']],
	tupleList: [{ types: ['NVARCHAR'] }, ['(ID, V) IN', '(TO_NVARCHAR(ID), TO_NVARCHAR(V)) IN']],
	callByName: [{ names: ['OUT_1'] }, [/TOTAL/g, 'OUT_1']],
	refusalsName: [{ index: true, column: false }, ['REQUIRED', 'OTHER']],
	simultaneousDdl: [['error 288', 'ok', 'ok', 'ok'], skip('ALTER')],
	widenColumns: ['error 274', skip('ALTER')],
	tableComment: [[null], [/COMMENT '.*'/, '']],
	cancelOwnSession: ['error 258', [/^ALTER SYSTEM.*/, 'CREATE USER NOBODY']],
	readOnlyLasts: [{ refused: [false, false] }, skip('SET TRANSACTION READ ONLY')],
	lockTimeoutRollsBack: [
		{ outcome: 'error 146', earlierUpdate: [2] },
		[/UPDATE (.*) SET V = 2 WHERE ID = 1/, 'SELECT * FROM $1 WHERE ID = 1 FOR UPDATE NOWAIT'],
	],
	deadlockRollsBack: [
		['error 133 with 1 updates kept', 'ok with 2 updates kept'],
		select('SUM(V)', 'GREATEST(SUM(V), 1)'),
	],
	savepointAfterRefusal: [{ rows: [1, 2, 3, 4, 5] }, skip('ROLLBACK TO')],
	readersPassLocks: ['error 131', [/SELECT COUNT\(\*\) (.*)/, 'SELECT ID $1 FOR UPDATE']],
	rowTriggers: [
		['D 3', 'I 1', 'U 2 2', 'U 3 3'],
		[/(AFTER UPDATE.*):o\."ID"/s, '$1:n."ID"'],
	],
	upsertAndMerge: [['I 3', 'U 1 1'], skip('MERGE')],
	exactValues: [{ timestamp: false }, [':n."MOMENT"', 'TO_SECONDDATE(:n."MOMENT")']],
	atomicBlock: [{ logged: ['I 3'], rows: 3 }, ['SIGNAL', 'COMMIT; SIGNAL']],
	oldLobs: [{ update: false, delete: false }, [':o."NOTE"', 'NULL']],
	writerFacts: [{ rowsPerTransaction: [4] }, ['CURRENT_UPDATE_TRANSACTION()', '1']],
	// The waiter has drawn its number before the holder's second change.
	orderPerKey: [
		[1, 3, 2],
		['ORDER BY "SEQ"', 'ORDER BY CASE "N2" WHEN 3 THEN 1.5 ELSE "N2" END'],
	],
	logPassesWriters: ['error 131', [/UPDATE (.*) SET "BATCH".*/, 'LOCK TABLE $1 IN EXCLUSIVE MODE']],
	triggerDdlWaits: [{ create: 'ok', drop: 'ok' }, skip('INSERT INTO \\S+ VALUES \\(3')],
	restrictKeepsLog: [{ logKept: false, sequenceKept: false }, [' RESTRICT', '']],
	widenedUnderTriggers: [['lo'], [':n."V"', 'LEFT(:n."V", 2)']],
	droppedColumn: [{ written: true, logged: [] }, skip('CREATE TRIGGER \\S+\\sAFTER INSERT')],
	keyTriggersSurvive: [{ written: false }, [':n."ID")', ':n."ID" + :n."V")']],
	truncationTime: [{ changed: false }, ['TRUNCATE TABLE', 'DELETE FROM']],
	droppedPartition: [{ after: ['1', '5'] }, skip('ALTER')],
	tableId: [{ changed: false }, select('TABLE_OID', 'TABLE_NAME')],
	columnId: [{ changed: false }, select('COLUMN_ID', 'POSITION')],
	triggerId: [{ changed: false }, ['TRIGGER_OID', 'TRIGGER_NAME']],
	masks: [{ marked: true, agreesWithRead: false }, select('V FROM', "'***' FROM")],
	schedulerJob: ['error 257', ['CREATE SCHEDULER', 'CREATE UNKNOWN']],
	wideChecksums: [[expect.any(String)], [" || LPAD('x', 5000, 'x')", '']],
	emptyDateKey: [[0], ['DUE = ?', 'DUE = ? AND DUE IS NULL']],
	resultOrigin: [{ table: false }, select('V AS', 'V + 0 AS')],
	ledgerStatements: [{ type: 'NVARCHAR' }, ['GREATEST(MOMENT', 'GREATEST(TO_NVARCHAR(MOMENT)']],
	idsSurviveAlter: [{ changed: true }, ['COLUMN_NAME, COLUMN_ID', 'COLUMN_NAME, LENGTH']],
	ownSessions: [['RUNNING'], ['ORDER BY 1', "AND OWN = 'TRUE'"]],
	watchedViews: [[], ['CREATE ROW', 'CREATE COLUMN']],
	dynamicDdl: [{ afterCall: ['TRUE'] }, [/EXECUTE IMMEDIATE 'DROP.*/, '']],
	sequenceGoesOn: [{ rises: false }, ['CACHE 1000', 'RESTART WITH 1']],
	endOfDay: [['00:00:00'], select('V FROM', "TO_TIME('00:00:00') FROM")],
	finerConditions: [[0], ['AS DECIMAL', 'AS DECIMAL(9,2)']],
	retypedValues: [[0], ['DUE TIMESTAMP', 'DUE DATE']],
	openWriters: [[0], ['UPDATE_TRANSACTION_ID > 0', '1 = 0']],
	triggerCost: [{ logged: 1800 }, skip('CREATE TRIGGER \\S+\\sAFTER DELETE')],
};

/** The session, sending each statement rewritten. */
export function rewriting(session, rewrites: Rewrite[]) {
	const rewritten = (sql) => rewrites.reduce((text, [from, to]) => text.replace(from, to), sql);
	return {
		prepare: (sql) => session.prepare(rewritten(sql)),
		query: (sql, values) => session.query(rewritten(sql), values),
		execute: (sql, values) => session.execute(rewritten(sql), values),
		transaction: (work) => session.transaction(work),
		close: () => session.close(),
	};
}
