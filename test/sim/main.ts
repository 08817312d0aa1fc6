/** `npm run -s sim`: starts a fresh stand-in, prints how to reach it, and serves until stopped. */
import { randomBytes } from 'node:crypto';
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

async function start(launch: Launch) {
	const { databaseName = 'HXE', version = '2.00.080.00.0000000000', runsJobs = true } = launch;
	const superuser = launch.cluster ?? (cluster = await startCluster()).superuser;
	const { database } = await createDatabase(superuser);
	const password = `Pw1${randomBytes(9).toString('hex')}`;
	const administrators = [{ name: USER, password }];
	const postgres = { ...superuser, database };
	server = new Server({ postgres, databaseName, version, administrators, runsJobs });
	await server.start();
	const credential = { host: HOST, port: server.port, user: USER, password, schema: USER };
	if (process.send) process.send({ credential, cluster: superuser });
	else console.log(JSON.stringify({ ...credential, postgres: await createDatabase(superuser) }));
}

async function shutDown(code: number) {
	// Ending the cluster breaks the engine's connections, which is no news by then.
	process.on('uncaughtException', () => undefined);
	await (cluster ? cluster.stop() : server?.close());
	process.exit(code);
}

const started = start(JSON.parse(process.argv[2] ?? '{}')).catch((error) => {
	console.error(`The HANA stand-in did not start: ${error.message}`);
	return shutDown(1);
});

for (const event of ['SIGTERM', 'SIGINT', 'SIGHUP', 'disconnect']) {
	process.on(event, () => started.then(() => shutDown(0)));
}

process.on('message', async (call: { id: number; command: Command; argument: never }) => {
	process.send?.({ id: call.id, result: await server?.[call.command](call.argument) });
});
