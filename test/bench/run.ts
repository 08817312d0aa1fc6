/** Runs the benchmarks named in the arguments, or all but the soak, each in a process of its own. */
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';

import type { Figure } from './measure';

const SUFFIX = '.bench.ts';

function print({ name, value, unit = '', atLeast, atMost, detail }: Figure) {
	const holds = value >= (atLeast ?? -Infinity) && value <= (atMost ?? Infinity);
	const goals = [
		atLeast !== undefined && `at least ${atLeast}`,
		atMost !== undefined && `at most ${atMost}`,
	];
	const goal = goals.filter(Boolean).join(', ');
	const verdict = goal ? (holds ? 'ok' : 'MISS') : '';
	const shown = `${Number(value.toPrecision(3))} ${unit}`.trim();
	console.log(`${verdict.padEnd(5)}${name}: ${shown}${goal && ` (${goal})`}`);
	if (detail) console.log(`       ${detail}`);
	return holds;
}

async function runOne(file: string) {
	const { default: exported } = await import(join(__dirname, file));
	const figures: Figure[] = await (exported.default ?? exported)();
	process.exit(figures.map(print).every(Boolean) ? 0 : 1);
}

function runEach(names: string[]) {
	const isChosen = (file: string) =>
		names.length > 0 ? names.some((name) => file.startsWith(name)) : !file.startsWith('soak');
	const files = readdirSync(__dirname).filter((file) => file.endsWith(SUFFIX) && isChosen(file));
	if (files.length === 0) throw new Error(`No benchmark is named ${names.join(' or ')}`);
	console.log('These figures measure this package and n8n against a stand-in, not SAP HANA.');
	console.log(`Node.js ${process.versions.node}, ${cpus().length} cores (${cpus()[0].model})`);
	for (const file of files) {
		console.log(`\n${file.replace(SUFFIX, '')}`);
		const args = ['--expose-gc', '--import', 'tsx', __filename, file];
		if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
	}
}

const args = process.argv.slice(2);
if (args[0]?.endsWith(SUFFIX)) void runOne(args[0]);
else runEach(args);
