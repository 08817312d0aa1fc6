/**
 * `npm run -s sim`: starts a fresh stand-in, prints how to reach it, and serves until stopped.
 * With `--targets` it starts MySQL and an S3 server too.
 */
import { randomBytes } from 'node:crypto';
import { startMySql } from '../fixtures/mysql';
import { startS3 } from '../fixtures/s3';
import type { PostgresAddress } from './contract';
import { createDatabase, startCluster, type Cluster } from './postgres';
import { HOST, Server } from './server';

/** What a test may pass, as JSON, in the first argument. */
export interface Launch {
	databaseName?: string;
	version?: string;
	/** Whether scheduler jobs run by the clock. They do unless this is false. */
	runsJobs?: boolean;
	/** The superuser of a running cluster, which saves starting one. */
	cluster?: PostgresAddress;
}

/** What a parent process may call over IPC. */
export type Command = 'start' | 'stop' | 'configure' | 'received' | 'held';

const USER = 'N8N';

let cluster: Cluster | undefined;
let server: Server | undefined;
const targets: Array<{ close(): Promise<void> }> = [];

/** Gives the fields of their credentials. */
async function startTargets() {
	const mysql = await startMySql();
	targets.push(mysql);
	const s3 = await startS3();
	targets.push(s3);
	return { mysql: mysql.credential, s3: s3.credential };
}

async function start(launch: Launch, withTargets: boolean) {
	const { databaseName = 'HXE', version = '2.00.080.00.0000000000', runsJobs = true } = launch;
	const superuser = launch.cluster ?? (cluster = await startCluster()).superuser;
	const { database } = await createDatabase(superuser);
	const password = `Pw1${randomBytes(9).toString('hex')}`;
	const administrators = [{ name: USER, password }];
	const postgres = { ...superuser, database };
	server = new Server({ postgres, databaseName, version, administrators, runsJobs });
	await server.start();
	const credential = { host: HOST, port: server.port, user: USER, password, schema: USER };
	if (process.send) return void process.send({ credential, cluster: superuser });
	const more = withTargets ? await startTargets() : {};
	console.log(
		JSON.stringify({ ...credential, postgres: await createDatabase(superuser), ...more }),
	);
}

async function shutDown(code: number) {
	// Ending the cluster breaks the engine's connections, which is no news by then.
	process.on('uncaughtException', () => undefined);
	await Promise.all(targets.map((target) => target.close()));
	await (cluster ? cluster.stop() : server?.close());
	process.exit(code);
}

const args = process.argv.slice(2);
const launch = args.find((arg) => arg !== '--targets') ?? '{}';
const started = start(JSON.parse(launch), args.includes('--targets')).catch((error) => {
	console.error(`The HANA stand-in did not start: ${error.message}`);
	return shutDown(1);
});

for (const event of ['SIGTERM', 'SIGINT', 'SIGHUP', 'disconnect']) {
	process.on(event, () => started.then(() => shutDown(0)));
}

process.on('message', async (call: { id: number; command: Command; argument: never }) => {
	process.send?.({ id: call.id, result: await server?.[call.command](call.argument) });
});
