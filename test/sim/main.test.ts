import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from 'pg';
import { testCredential } from '../fixtures/engine';
import { connectRaw } from '../fixtures/rawConnection';
import { until } from '../fixtures/until';

test.each(['SIGTERM', 'SIGKILL'] as const)(
	'it serves, and leaves nothing after %s',
	async (signal) => {
		const temporary = mkdtempSync(join(tmpdir(), 'sim-test-'));
		chmodSync(temporary, 0o755);
		const clusters = () => readdirSync(temporary).filter((name) => name.startsWith('hana'));
		const child = spawn(process.execPath, ['--require', 'tsx/cjs', join(__dirname, 'main.ts')], {
			env: { ...process.env, TMPDIR: temporary },
			stdio: ['ignore', 'pipe', 'inherit'],
		});
		try {
			const [line] = await once(createInterface(child.stdout), 'line');
			const printed = JSON.parse(line);
			expect(Object.keys(printed)).toEqual([
				'host',
				'port',
				'user',
				'password',
				'schema',
				'postgres',
			]);
			const hana = await connectRaw(printed);
			expect(await hana.sql('SELECT CURRENT_SCHEMA AS S FROM DUMMY')).toEqual([
				{ S: printed.schema },
			]);
			const target = new Client(printed.postgres).on('error', () => undefined);
			await target.connect();
			await target.query('CREATE TABLE replica (id integer)');
			expect(clusters()).toHaveLength(1);

			child.kill(signal);
			expect(await once(child, 'exit')).toEqual(signal === 'SIGTERM' ? [0, null] : [null, signal]);
			if (signal === 'SIGKILL') await until(() => clusters().length === 0);
			expect(clusters()).toEqual([]);
			await expect(new Client(printed.postgres).connect()).rejects.toThrow('ECONNREFUSED');
		} finally {
			child.kill();
			rmSync(temporary, { recursive: true });
		}
	},
);

test('with --targets it also serves MySQL and S3, and stops them', async () => {
	const args = ['--require', 'tsx/cjs', join(__dirname, 'main.ts'), '--targets'];
	const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
	try {
		const [line] = await once(createInterface(child.stdout), 'line');
		const { mysql, s3 } = JSON.parse(line);
		const statuses = async () => [
			(await testCredential('sapHanaReplicate', 'sapHanaMySqlTargetApi', mysql)).status,
			(await testCredential('sapHanaReplicate', 'sapHanaS3TargetApi', s3)).status,
		];
		expect(await statuses()).toEqual(['OK', 'OK']);

		child.kill();
		expect(await once(child, 'exit')).toEqual([0, null]);
		expect(await statuses()).toEqual(['Error', 'Error']);
	} finally {
		child.kill();
	}
});
