/** Finds the programs that the demo and the tests run, or installs them from conda-forge or Debian. */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

import { findPostgres } from '../../test/sim/binaries';
import { CACHE, IS_ROOT, onPath, progress, run } from './shell';

/** The bin folder of a conda-forge package, installed into the cache on first use. */
function fromCondaForge(spec: string, program: string): string | undefined {
	const prefix = join(CACHE, spec.replace('=', '-'));
	const bin = join(prefix, 'bin');
	if (existsSync(join(bin, program))) return bin;
	const conda = ['micromamba', 'mamba', 'conda'].find(onPath);
	if (!conda) return undefined;
	progress(`Installing ${spec} from conda-forge`);
	run(conda, [
		'create',
		'-q',
		'-y',
		'-p',
		prefix,
		'--override-channels',
		'-c',
		'conda-forge',
		spec,
	]);
	return bin;
}

/** False where this user cannot install Debian packages. */
function fromDebian(...packages: string[]): boolean {
	if (!IS_ROOT || !onPath('apt-get')) return false;
	progress(`Installing ${packages.join(', ')} from Debian`);
	const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
	run('apt-get', ['update', '-qq'], { env });
	run('apt-get', ['install', '-qq', '-y', '--no-install-recommends', ...packages], { env });
	return true;
}

/** Puts Node.js 24, which n8n needs, first on the PATH of everything started from here. */
export function useNode24(): void {
	const isRecent = (node?: string): node is string =>
		node !== undefined &&
		Number(execFileSync(node, ['-p', 'parseInt(process.versions.node)'], { env: {} })) >= 24;
	const found = [process.execPath, onPath('node')].find(isRecent);
	const bin = found ? dirname(found) : fromCondaForge('nodejs=24', 'node');
	if (!bin)
		throw new Error('Install Node.js 24 (or micromamba, which can fetch it) and try again.');
	process.env.PATH = `${bin}${delimiter}${process.env.PATH}`;
}

export function usePostgres(): void {
	if (findPostgres()) return;
	const bin = fromCondaForge('postgresql', 'initdb');
	if (bin) process.env.POSTGRES_BIN = bin;
	else if (!fromDebian('postgresql')) {
		throw new Error(
			'Install PostgreSQL 15 or later (or micromamba, which can fetch it) and try again.',
		);
	}
}

/** The server program: MYSQLD, or MySQL from conda-forge, or MariaDB from Debian. */
export function useMySql(): string {
	if (process.env.MYSQLD) return process.env.MYSQLD;
	const bin = fromCondaForge('mysql-server', 'mysqld');
	if (bin) return join(bin, 'mysqld');
	const mariaDb = '/usr/sbin/mariadbd';
	if (existsSync(mariaDb) || fromDebian('mariadb-server-core', 'mariadb-client-core'))
		return mariaDb;
	throw new Error(
		'Install micromamba, which can fetch MySQL, or set MYSQLD to the path of mysqld or mariadbd, and try again.',
	);
}

/** The path of SeaweedFS, an S3 server. */
export function useSeaweedFs(): string {
	const found = onPath('weed');
	const bin = found ? dirname(found) : fromCondaForge('seaweedfs', 'weed');
	if (bin) return join(bin, 'weed');
	throw new Error('Install SeaweedFS (or micromamba, which can fetch it) and try again.');
}

export function useRedis(): void {
	if (onPath('redis-server')) return;
	const bin = fromCondaForge('redis-server', 'redis-server');
	if (bin) process.env.PATH += `${delimiter}${bin}`;
	else if (!fromDebian('redis-server')) throw new Error('Install redis-server and try again.');
}

export function useChromium(): void {
	if (process.env.CHROMIUM || onPath('chromium') || fromDebian('chromium', 'fonts-dejavu-core'))
		return;
	throw new Error('Install chromium, or set CHROMIUM to the path of a Chrome, and try again.');
}
