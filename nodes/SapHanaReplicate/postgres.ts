import type {
	ICredentialDataDecryptedObject,
	ICredentialsDecrypted,
	INodeCredentialTestResult,
} from 'n8n-workflow';

import { Failure } from '../../core/errors';
import { withPostgres } from '../../core/replicate/sql/postgres/connection';
import type { ServerSettings } from '../../core/replicate/sql/server';
import { testResult } from '../shared/credentialTest';
import { serverSettings, TEST_LIMITS } from './server';

const IDENTIFY =
	"SELECT current_setting('server_version'), current_setting('transaction_read_only')";

export const postgresSettings = (credential: ICredentialDataDecryptedObject): ServerSettings =>
	serverSettings(credential, 5432);

export async function sapHanaPostgresTargetTest({
	data = {},
}: ICredentialsDecrypted): Promise<INodeCredentialTestResult> {
	return await testResult(async () => {
		const { rows } = await withPostgres(
			postgresSettings(data),
			TEST_LIMITS,
			async (connection) => await connection.query(IDENTIFY),
		);
		const [[version, readOnly]] = rows;
		if (readOnly !== 'on') return `Connected to PostgreSQL ${version}`;
		throw new Failure('Connected, but this database is read-only, as a standby is');
	});
}
