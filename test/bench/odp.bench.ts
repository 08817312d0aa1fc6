import { activate } from '../fixtures/engine';
import { image, order } from '../fixtures/odp/provider';
import { startOdp } from '../fixtures/odp/server';
import { storedToken, triggerOn } from '../fixtures/odp/trigger';
import { until } from '../fixtures/until';
import { liveMegabytes, type Figure } from './measure';

const SMALL = 30_000;
const PAGE_SIZE = 1000;
const SAMPLES = 10;

/** Made a page at a time, because the server shares this process. */
const generatedRows = (length: number) => ({
	length,
	slice: (start: number, end: number) =>
		Array.from({ length: end - start }, (_, index) => image(order(start + index), 'C', 1)),
});

/** The most that is reachable while a page runs, during an initial load of that many rows. */
async function peakOfLoad(rows: number) {
	const sap = await startOdp();
	const subscribe = sap.subscribe.bind(sap);
	sap.subscribe = () => ({ ...subscribe(), rows: generatedRows(rows) });
	let delivered = 0;
	let peak = 0;
	const trigger = await activate({
		...triggerOn(sap.credential, { options: { pageSize: PAGE_SIZE, pollInterval: 900 } }),
		keep: false,
		onRun(events) {
			if (events[0].op !== 'snapshot') return;
			delivered += events.length;
			if (delivered % (rows / SAMPLES) === 0) peak = Math.max(peak, liveMegabytes());
		},
	});
	await until(() => storedToken(trigger) || trigger.failures.length, 600_000);
	await trigger.close();
	await sap.close();
	if (delivered !== rows) throw new Error(`Only ${delivered} of ${rows} rows arrived`);
	return peak;
}

export default async (): Promise<Figure[]> => {
	await peakOfLoad(SMALL);
	const small = await peakOfLoad(SMALL);
	const large = await peakOfLoad(SMALL * 10);
	return [
		{
			name: 'ODP initial load, extra memory at ten times the rows',
			value: large - small,
			unit: 'MB',
			atMost: 5,
			detail: `${small.toFixed(1)} MB live for ${SMALL} rows, ${large.toFixed(1)} MB for ${SMALL * 10}`,
		},
	];
};
