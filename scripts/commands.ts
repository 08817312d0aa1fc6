/** What each npm command does. Every one sets up what it needs. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { demo } from './demo/demo';
import { useN8n } from './setup/n8n';
import { useChromium, useMySql, usePostgres, useRedis, useSeaweedFs } from './setup/programs';
import { progress, ROOT, run } from './setup/shell';
import { usePackage } from './setup/tarball';

const tool = (name: string, ...args: string[]): void =>
	run(join(ROOT, 'node_modules/.bin', name), args, { stdio: 'inherit' });

function lint(): void {
	progress('Checking format, lint rules and types');
	tool('prettier', '--check', '--log-level=warn', '.');
	tool('eslint', '--max-warnings=0', '.');
	tool('tsc', '--noEmit');
}

/** Sets up a real n8n with the packed package, in a folder that goes when the process ends. */
function realN8n(): void {
	usePostgres();
	useN8n();
	const folder = mkdtempSync(join(tmpdir(), 'sap-hana-package-'));
	process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
	progress('Building the package and installing it as n8n would');
	usePackage(folder);
}

const commands: Record<string, (args: string[]) => void | Promise<void>> = {
	build() {
		tool('gulp', '--silent', 'clean');
		tool('tsc', '--project', 'tsconfig.build.json');
		tool('gulp', '--silent', 'assets');
	},
	lint,
	sim() {
		usePostgres();
		process.argv.splice(2, 1);
		// eslint-disable-next-line @typescript-eslint/no-require-imports -- in this process, so that signals reach it
		require('../test/sim/main');
	},
	async start(args) {
		realN8n();
		await demo(args.includes('--once'));
	},
	test(args) {
		usePostgres();
		useMySql();
		useSeaweedFs();
		if (args.length === 0) lint();
		tool('jest', ...args, '--selectProjects', 'unit', 'sim', 'nodes');
	},
	e2e(args) {
		useRedis();
		useChromium();
		realN8n();
		tool('jest', ...args, '--runInBand', '--selectProjects', 'e2e');
	},
	bench(args) {
		useMySql();
		useSeaweedFs();
		realN8n();
		tool('tsx', 'test/bench/run.ts', ...args);
	},
};

export async function main([name, ...args]: string[]): Promise<void> {
	try {
		await commands[name](args);
	} catch (error) {
		console.error((error as Error).message);
		process.exit(1);
	}
}
