import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import manifest from '../../package.json';
import { ROOT, run } from '../../scripts/setup/shell';
import { installAsN8nDoes } from '../../scripts/setup/tarball';
import { useHana } from '../fixtures/hana';
import { expectMainJob } from './mainJob';
import { startN8n } from './realN8n';

jest.setTimeout(1_200_000);

const hana = useHana();
const tarball = process.env.N8N_PACKAGE_TARBALL;

const FLAGS = ['--legacy-peer-deps', '--prefer-offline', '--loglevel=error'];

/** With the user's own npm. The one beside n8n's Node.js can be too old for `allowScripts`. */
const npmInstall = (cwd, ...args) =>
	run(process.execPath, [process.env.npm_execpath, 'install', ...args, ...FLAGS], { cwd });

test('the tarball holds what runs, and nothing else', () => {
	const listing = execFileSync('tar', ['-tzf', tarball], { encoding: 'utf8' });
	const files = listing
		.trim()
		.split('\n')
		.map((file) => file.replace('package/', ''));
	const runs = /^dist\/((core|nodes|credentials)\/.*\.js|nodes\/.*\.node\.json|icons\/.*\.svg)$/;
	expect(files.filter((file) => !runs.test(file)).sort()).toEqual([
		'LICENSE',
		'README.md',
		'package.json',
	]);
	const codex = manifest.n8n.nodes.map((file) => `${file}on`);
	expect(files).toEqual(
		expect.arrayContaining([...manifest.n8n.nodes, ...manifest.n8n.credentials, ...codex]),
	);
});

test('nothing installed is native code, so it loads on Alpine and on ARM', () => {
	const files = readdirSync(process.env.N8N_NODES_FOLDER, { recursive: true });
	expect(files).toContain(`node_modules/${manifest.name}/node_modules/hdb/package.json`);
	expect(files.filter((file) => file.endsWith('.node'))).toEqual([]);
});

test.each([
	['TARBALL', (folder) => installAsN8nDoes(tarball, folder)],
	// This one installs the last commit, not the working tree.
	['GIT', (folder) => npmInstall(folder, `git+file://${ROOT}`)],
])(
	'installed from %s, the main job runs without the native driver and with it',
	async (source, install) => {
		const nodesFolder = mkdtempSync(join(tmpdir(), 'sap-hana-nodes-'));
		writeFileSync(join(nodesFolder, 'package.json'), '{}');
		install(nodesFolder);
		const { server, editor, close } = await startN8n({ nodesFolder });
		try {
			await editor.addCredential('sapHanaApi', hana.credential);
			await expectMainJob(editor, `${source}_HDB`);

			await server.main.stop();
			const installed = () => readdirSync(join(nodesFolder, 'node_modules'));
			// The flags are those of the documented command.
			npmInstall(
				nodesFolder,
				'--ignore-scripts',
				`@sap/hana-client@${manifest.devDependencies['@sap/hana-client']}`,
			);
			expect(installed()).toContain('@sap');
			expect(installed()).not.toContain('n8n-workflow');
			await server.start();
			await editor.addCredential(
				'sapHanaApi',
				{ ...hana.credential, driver: 'hanaClient' },
				'Native',
				'native',
			);
			await expectMainJob(editor, `${source}_NATIVE`, 'native');
		} finally {
			await close();
			rmSync(nodesFolder, { recursive: true });
		}
	},
);
