/** One line of `npm run bench`. A figure with `atLeast` or `atMost` fails the run when it misses. */
export interface Figure {
	name: string;
	value: number;
	unit?: string;
	atLeast?: number;
	atMost?: number;
	/** What the value was worked out from, such as both sides of a ratio. */
	detail?: string;
}

export const percentile = (values: number[], share: number) =>
	values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

export async function milliseconds(work: () => Promise<unknown>) {
	const start = performance.now();
	await work();
	return performance.now() - start;
}

/**
 * The median of each contender's figure, after one warm-up. They take turns, so that a change in
 * the machine's load falls on all of them. Each returns its own figure, which leaves set-up out.
 * No collection is forced between turns: it would shrink the heap, and the next contender to
 * allocate would pay for a full collection that a running n8n does not need.
 */
export async function sideBySide<Name extends string>(
	contenders: Record<Name, () => Promise<number>>,
	rounds = 3,
) {
	const names = Object.keys(contenders) as Name[];
	const figures = names.map((): number[] => []);
	for (let round = 0; round <= rounds; round++) {
		for (const [index, name] of names.entries()) {
			const figure = await contenders[name]();
			if (round > 0) figures[index].push(figure);
		}
	}
	const medians = names.map((name, index) => [name, percentile(figures[index], 0.5)]);
	return Object.fromEntries(medians) as Record<Name, number>;
}

/** Megabytes that are still reachable, buffers included. */
export function liveMegabytes() {
	globalThis.gc!();
	// V8 frees dead buffers in the background, and counts them until the next collection at most.
	globalThis.gc!();
	const { heapUsed, arrayBuffers } = process.memoryUsage();
	return (heapUsed + arrayBuffers) / 2 ** 20;
}

/** The most that is reachable at any time during the work, beyond what was before. */
export async function peakMegabytes(work: () => Promise<unknown>, pauseMs = 1) {
	const before = liveMegabytes();
	const samples: number[] = [];
	const sample = () => samples.push(liveMegabytes() - before);
	// By default on every turn of the event loop, so that short work is sampled closely too.
	const timer = setTimeout(() => {
		sample();
		timer.refresh();
	}, pauseMs);
	await work()
		.then((result) => [sample(), result])
		.finally(() => clearTimeout(timer));
	if (samples.length <= 5) throw new Error(`Memory was sampled only ${samples.length} time(s)`);
	return Math.max(0, ...samples);
}
