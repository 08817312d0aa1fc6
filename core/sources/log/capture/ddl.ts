import { qualify, quote } from '../../../sql/identifier';
import { type Capture, loggedColumns, type ShapeColumn, shapeOf, triggerShape } from './model';
import { indexName, logTable, sequenceName, type TriggerEvent, triggerName } from './names';
import { logType } from './shape';

/** Each column that a trigger fills besides the images: its type, and its value. */
const facts = (sequence: string, shape: number, event: TriggerEvent): string[][] => [
	['SEQ', 'BIGINT NOT NULL', `${sequence}.NEXTVAL`],
	['BATCH', 'BIGINT NOT NULL', '0'],
	['SHAPE', 'INTEGER', String(shape)],
	['OP', 'NVARCHAR(1)', `'${event[0]}'`],
	['TX', 'BIGINT', 'CURRENT_UPDATE_TRANSACTION()'],
	['STMT', 'BIGINT', 'CURRENT_UPDATE_STATEMENT_SEQUENCE()'],
	['FIRED_AT', 'TIMESTAMP', 'CURRENT_UTCTIMESTAMP'],
	// Inside a trigger CURRENT_USER is the trigger's owner.
	['DB_USER', 'NVARCHAR(5000)', 'SESSION_USER'],
	['APP_USER', 'NVARCHAR(5000)', "SESSION_CONTEXT('APPLICATIONUSER')"],
];

/** The old image and the new one, by the first letter of their log columns. */
export type ImageSide = 'O' | 'N';
const SIDES: Record<TriggerEvent, ImageSide[]> = {
	DELETE: ['O'],
	UPDATE: ['O', 'N'],
	INSERT: ['N'],
};

export const imageColumn = (side: ImageSide, { slot }: ShapeColumn): string => `"${side}${slot}"`;

const slotDefinitions = (columns: ShapeColumn[]): string[] =>
	columns.map((column) =>
		SIDES.UPDATE.map((side) => `${imageColumn(side, column)} ${logType(column.type)}`).join(', '),
	);

const sequenceOf = (schema: string, id: string): string =>
	qualify({ schema, name: sequenceName(id) });

const cacheClause = ({ definition: { sequenceCache } }: Capture): string =>
	sequenceCache > 1 ? `CACHE ${sequenceCache}` : 'NO CACHE';

export const createSequence = (schema: string, capture: Capture, start: number): string =>
	`CREATE SEQUENCE ${sequenceOf(schema, capture.id)} START WITH ${start} ${cacheClause(capture)}`;

export const alterSequence = (schema: string, capture: Capture): string =>
	`ALTER SEQUENCE ${sequenceOf(schema, capture.id)} ${cacheClause(capture)}`;

export function createLog(schema: string, id: string, columns: ShapeColumn[]): string {
	const lines = [
		...facts('', 0, 'INSERT').map(([name, type]) => `"${name}" ${type}`),
		'"STAMPED_AT" TIMESTAMP',
		...slotDefinitions(columns),
		'PRIMARY KEY ("SEQ")',
	];
	return `CREATE COLUMN TABLE ${logTable(schema, id)} (\n  ${lines.join(',\n  ')}\n)`;
}

export const widenLog = (schema: string, id: string, columns: ShapeColumn[]): string =>
	`ALTER TABLE ${logTable(schema, id)} ADD (${slotDefinitions(columns).join(', ')})`;

export const createIndex = (schema: string, id: string): string =>
	`CREATE INDEX ${qualify({ schema, name: indexName(id) })} ON ${logTable(schema, id)} ("BATCH")`;

/** Not ONLINE: the exclusive lock waits for writers that began before the trigger existed. */
export function createTrigger(schema: string, capture: Capture, event: TriggerEvent): string {
	const { id, tableName } = capture;
	const shape = triggerShape(capture);
	const own = facts(sequenceOf(schema, id), shape, event);
	const names = own.map(([name]) => `"${name}"`);
	const values = own.map(([, , value]) => value);
	for (const side of SIDES[event]) {
		for (const column of loggedColumns(shapeOf(capture))) {
			names.push(imageColumn(side, column));
			values.push(`:${side.toLowerCase()}.${quote(column.name)}`);
		}
	}
	const rows = SIDES[event].map((side) => (side === 'O' ? 'OLD ROW o' : 'NEW ROW n'));
	return `CREATE TRIGGER ${qualify({ schema, name: triggerName(id, event, shape) })}
AFTER ${event} ON ${qualify(tableName)} REFERENCING ${rows.join(', ')} FOR EACH ROW
BEGIN
  INSERT INTO ${logTable(schema, id)} (${names.join(', ')})
  VALUES (${values.join(', ')});
END`;
}

export const dropTrigger = (schema: string, name: string): string =>
	`DROP TRIGGER ${qualify({ schema, name })}`;

/** RESTRICT, because a trigger that outlives its log or sequence blocks the source's writes. */
export const dropLog = (schema: string, id: string): string =>
	`DROP TABLE ${logTable(schema, id)} RESTRICT`;

export const dropSequence = (schema: string, id: string): string =>
	`DROP SEQUENCE ${sequenceOf(schema, id)} RESTRICT`;
