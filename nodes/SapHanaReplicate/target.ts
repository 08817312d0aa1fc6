import type { IDataObject, IExecuteFunctions } from 'n8n-workflow';

import { InputError } from '../../core/errors';
import { HanaTarget } from '../../core/replicate/sql/hana/target';
import { withMySql } from '../../core/replicate/sql/mysql/connection';
import { MySqlTarget } from '../../core/replicate/sql/mysql/target';
import { withPostgres } from '../../core/replicate/sql/postgres/connection';
import { PostgresTarget } from '../../core/replicate/sql/postgres/target';
import type { SqlTarget } from '../../core/replicate/sql/target';
import { oneOf } from '../shared/captureFields';
import { openDatabase, refuseIfReadOnly } from '../shared/database';
import { sessionOptions } from '../shared/limits';
import { refuseOldN8n } from '../shared/n8nVersion';
import { locatorValue } from '../shared/pickers';
import { mySqlSettings } from './mysql';
import { postgresSettings } from './postgres';

export const optionsOf = (context: IExecuteFunctions): IDataObject =>
	context.getNodeParameter('options', 0, {});

export const targetKind = (context: IExecuteFunctions): 'postgres' | 'mysql' | 'hana' | 's3' =>
	oneOf(['postgres', 'mysql', 'hana', 's3'], context.getNodeParameter('target', 0), 'Target');

/** Lends the node's target schema, on one pooled connection. */
export async function withTarget<T>(
	context: IExecuteFunctions,
	access: 'read' | 'write',
	work: (target: SqlTarget) => Promise<T>,
): Promise<T> {
	refuseOldN8n();
	if (targetKind(context) === 's3') {
		throw new InputError(
			'Compare and Repair need a database as their Target, and cannot read Parquet on S3',
			'To bring the files in line with the source, reload the table.',
		);
	}
	const schema = locatorValue(context, 'targetSchema').trim();
	const limits = sessionOptions(context, optionsOf(context).timeout);
	if (targetKind(context) === 'postgres') {
		const settings = postgresSettings(await context.getCredentials('sapHanaPostgresTargetApi'));
		return await withPostgres(
			settings,
			limits,
			async (connection) => await work(await PostgresTarget.open(connection, schema)),
		);
	}
	if (targetKind(context) === 'mysql') {
		const settings = mySqlSettings(await context.getCredentials('sapHanaMySqlTargetApi'));
		return await withMySql(
			settings,
			limits,
			async (connection) =>
				await work(await MySqlTarget.open(connection, schema || settings.database)),
		);
	}
	const database = await openDatabase(context, 'sapHanaTargetApi');
	if (access === 'write') refuseIfReadOnly(database, 'applying changes');
	return await database.withSession(
		async (session) => await work(await HanaTarget.open(session, schema)),
		limits,
	);
}
