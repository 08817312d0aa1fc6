import { findTables } from '../../../catalog/lookup';
import { currentUser, missingGrants, type Need } from '../../../catalog/privileges';
import { findSchema } from '../../../catalog/schema';
import { fullName, type Table, type TableName } from '../../../catalog/table';
import type { Session } from '../../../driver/session';
import { InputError } from '../../../errors';
import { matchName } from '../../../sql/identifier';
import { assumedName, notFound, refuseSystemSchema, requireVisible } from '../../table/readable';
import { type Capture, type CaptureSession } from './model';
import { PREFIX } from './names';
import { CREATE_IN_SCHEMA, needs } from './privileges';

/** The user's own schema by default: the credential's may be the ERP's, which is no place for logs. */
export async function captureSchemaName(session: Session, typed: string): Promise<string> {
	if (typed.trim() === '') return await currentUser(session);
	refuseSystemSchema(typed);
	return (await findSchema(session, typed)) ?? assumedName(typed);
}

export async function openCaptureSchema(session: Session, typed: string): Promise<CaptureSession> {
	const schema = await captureSchemaName(session, typed);
	if ((await findSchema(session, schema)) === schema) return { session, schema };
	const need = { schema, privileges: CREATE_IN_SCHEMA };
	const hint =
		"If it does not exist yet, CDC Admin's Generate Script writes the statement that creates it.";
	throw notFound(`The capture schema "${schema}"`, await missingGrants(session, [need]), hint);
}

/** Tables that are about to get a capture. */
export async function requireCapturable(
	operator: CaptureSession & { runsDdl: boolean },
	schema: string,
	names: string[],
): Promise<Table[]> {
	const wanted = (tableNames: TableName[]): Need[] =>
		needs(operator.schema, tableNames, operator.runsDdl ? tableNames : []);
	return await requireVisible(operator.session, schema, names, wanted);
}

export function refuseUncapturable(table: Table): void {
	if (table.kind === 'view') {
		throw new InputError(
			`${fullName(table)} is a view, which has no changes of its own to capture`,
			'Set Detect Changes By to Cursor Columns, follow its tables, or choose the run mode "Full Copy on Every Run".',
		);
	}
	if (table.name.startsWith(PREFIX)) {
		throw new InputError(`${fullName(table)} is part of the change capture and cannot be captured`);
	}
}

/** The captures that typed names mean, whether or not their tables still exist. */
export async function findCaptures(
	session: Session,
	captures: Capture[],
	schema: string,
	names: string[],
): Promise<Array<Capture | undefined>> {
	if (captures.length === 0) return names.map(() => undefined);
	const tables = await findTables(session, schema, names);
	const schemas = captures.map(({ tableName }) => tableName.schema);
	const typedSchema = tables.includes(undefined)
		? ((await findSchema(session, schema)) ?? matchName(schema, schemas))
		: undefined;
	return tables.map((table, at) => {
		const exactSchema = table?.schema ?? typedSchema;
		const nearby = captures.filter(({ tableName }) => tableName.schema === exactSchema);
		const exactName =
			table?.name ??
			matchName(
				names[at],
				nearby.map(({ tableName }) => tableName.name),
			);
		return nearby.find(({ tableName }) => tableName.name === exactName);
	});
}
