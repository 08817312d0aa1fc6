import type {
	ICredentialDataDecryptedObject,
	ICredentialsDecrypted,
	INodeCredentialTestResult,
} from 'n8n-workflow';

import { Failure } from '../../core/errors';
import { withMySql } from '../../core/replicate/sql/mysql/connection';
import type { ServerSettings } from '../../core/replicate/sql/server';
import { testResult } from '../shared/credentialTest';
import { serverSettings, TEST_LIMITS } from './server';

export const mySqlSettings = (credential: ICredentialDataDecryptedObject): ServerSettings =>
	serverSettings(credential, 3306);

export async function sapHanaMySqlTargetTest({
	data = {},
}: ICredentialsDecrypted): Promise<INodeCredentialTestResult> {
	return await testResult(
		async () =>
			await withMySql(mySqlSettings(data), TEST_LIMITS, async (connection) => {
				const { version, isMariaDb } = connection.line;
				const [[readOnly]] = (await connection.query('SELECT @@read_only + 0')).rows;
				if (readOnly !== '0')
					throw new Failure('Connected, but this server is read-only, as a replica is');
				return `Connected to ${isMariaDb ? 'MariaDB' : 'MySQL'} ${version.split('-')[0]}`;
			}),
	);
}
