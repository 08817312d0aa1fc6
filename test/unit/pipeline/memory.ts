import { createPipeline } from '../../../core/pipeline/pipeline';
import { counters } from '../../../core/pipeline/position';
import { run } from '../../../core/pipeline/run';
import { memoryStore } from '../../../core/pipeline/store';
import { pause } from '../../../core/retry';

export const SUCCESS = { status: 'success' };
export const FAILED = { status: 'failed', reason: 'secret value', node: 'Target' };
export const never = new Promise(() => undefined);

/** A table of ids with a log of inserts, polled once a second. The cursor counts log entries. */
export function memorySource(
	name = 'T',
	{ rows = [], log = [], pageSize = 2, text = '', parts = 1 } = {},
) {
	const table = { schema: 'S', name, description: 'd' };
	const change = (op, ID, more) => ({
		table,
		op,
		key: { ID },
		before: null,
		after: { ID, text },
		...more,
	});
	const source = {
		name: `S.${name}`,
		rows,
		log,
		/** What `observe` finds besides. A restart deals with it. */
		news: {},
		/** Thrown by the next reads, one each. */
		errors: [],
		observe: async () => ({ tables: [table], selection: 'all', ...source.news }),
		async head() {
			source.news = {};
			return log.length;
		},
		planCopy: async () => ({
			total: rows.length,
			parts: Array.from({ length: parts }, (_, part) => ({ part, at: 0 })),
		}),
		async *copy({ part, at }) {
			const own = rows.filter((_, index) => index % parts === part);
			for (let last = false; !last;) {
				const [start, ids] = [at, own.slice(at, (at += pageSize))];
				last = at >= own.length;
				const resumeAfter = (index) => ({ part, at: start + index + 1 });
				yield {
					changes: ids.map((id) => change('snapshot', id)),
					resumeAt: { part, at },
					resumeAfter,
					last,
				};
			}
		},
		async *changes(at) {
			while (at < log.length) {
				if (source.errors[0]?.at === at) throw source.errors.shift().error;
				const [start, ids] = [at, log.slice(at, at + pageSize)];
				at += ids.length;
				const changes = ids.map((id, index) =>
					change('insert', id, { id: String(id), place: counters(start + index) }),
				);
				yield { changes, resumeAt: at, resumeAfter: (index) => start + index + 1 };
			}
		},
		drain: (at) => source.changes(at),
		wait: (signal) => pause(1000, signal),
	};
	return source;
}

export const brief = (events) => events.map(({ op, key }) => key?.ID ?? op).join();

/** A trigger around sources in memory. `outcome(events, number)` is the workflow. */
export function scene(outcome = () => SUCCESS, { delivery, ...settings } = {}) {
	const played = { runs: [], failures: [], logs: [], trace: () => played.runs.map(brief), follow };
	const workflow = {
		async run(events) {
			played.runs.push(events.map((event) => ({ ...event })));
			return await outcome(events, played.runs.length);
		},
		handOff: (events) => played.runs.push(events),
		reportFailure: (error) => played.failures.push(error.message),
		log: (_level, message) => played.logs.push(message),
	};
	const pipeline = createPipeline(
		{
			...{
				subscription: 'key',
				runMode: 'changesOnly',
				onGap: 'carryOn',
				restartHint: 'Reset it.',
			},
			...{
				pageBytes: 8 * 2 ** 20,
				inFlightBytes: 64 * 2 ** 20,
				copyConcurrency: 4,
				checkIntervalMs: 0,
			},
			delivery: { runPerChange: false, skipAfterFailures: 0, waitForRuns: true, ...delivery },
			...settings,
		},
		workflow,
	);
	function follow(source, store = memoryStore()) {
		const stop = new AbortController();
		const running = run(pipeline, source, store, stop.signal);
		return { store, state: () => store.load(), stop: () => (stop.abort(), running) };
	}
	return Object.assign(played, { pipeline });
}
