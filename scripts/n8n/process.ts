import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Below the range from which the system gives ports to outgoing connections. n8n opens many of
 * those while it starts, and one could take the port before n8n listens on it.
 */
export async function freePort(): Promise<number> {
	const port = randomInt(20_000, 32_768);
	const server = createServer().listen(port, '127.0.0.1');
	const isTaken = await once(server, 'listening').then(
		() => false,
		(error: NodeJS.ErrnoException) => {
			if (error.code !== 'EADDRINUSE') throw error;
			return true;
		},
	);
	if (isTaken) return await freePort();
	await once(server.close(), 'close');
	return port;
}

/** A server in a process group of its own, so that stopping it stops what it started. */
export class Service {
	/** The end of what it printed. */
	log = '';
	private readonly child: ChildProcess;
	private readonly exited: Promise<unknown>;
	private readonly killOnExit = (): void => this.signalGroup('SIGKILL');

	constructor(
		private readonly name: string,
		[program, ...args]: string[],
		env: NodeJS.ProcessEnv = process.env,
	) {
		this.child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
		this.exited = once(this.child, 'exit');
		for (const stream of [this.child.stdout, this.child.stderr]) {
			stream
				?.setEncoding('utf8')
				.on('data', (text) => (this.log = (this.log + text).slice(-200_000)));
		}
		process.on('exit', this.killOnExit);
	}

	get pid(): number | undefined {
		return this.child.pid;
	}

	get running(): boolean {
		return this.child.exitCode === null && this.child.signalCode === null;
	}

	/** Polls until `check` gives something truthy. Fails with the log if the server ends or time runs out. */
	async until<T>(
		what: string,
		check: () => T | Promise<T>,
		timeoutMs = 300_000,
	): Promise<NonNullable<T>> {
		for (const deadline = Date.now() + timeoutMs; this.running && Date.now() < deadline;) {
			const value = await check();
			if (value) return value;
			await sleep(200);
		}
		throw new Error(`${this.name}: gave up waiting for ${what}\n${this.log.slice(-4000)}`);
	}

	async stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM'): Promise<void> {
		this.child.kill(signal);
		await Promise.race([this.exited, sleep(20_000, undefined, { ref: false })]);
		this.signalGroup('SIGKILL');
		await this.exited;
		process.off('exit', this.killOnExit);
	}

	private signalGroup(signal: NodeJS.Signals): void {
		try {
			if (this.child.pid) process.kill(-this.child.pid, signal);
		} catch {
			// The group is gone already.
		}
	}
}
