/** The figures that need a real n8n, whose cost per run is what the trigger is held against. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { inARow, startN8n } from '../../e2e/realN8n';
import type { Hana } from '../../fixtures/hana';
import { until } from '../../fixtures/until';
import { type Figure, percentile, sideBySide } from '../measure';
import { addOrders, createOrders, PAGE_SIZE, triggerOn } from './orders';

const PAGES = 50;
/** n8n, its database and the stand-in contend for the processor, so single rounds differ widely. */
const DRAIN_ROUNDS = 7;
const COMMITS = 100;
const POLL_MS = 1000;

class Rig {
	private readonly folder = mkdtempSync(join(tmpdir(), 'cdc-bench-'));
	private readonly times = join(this.folder, 'times');
	readonly page = join(this.folder, 'page');

	constructor(readonly editor) {}

	async workflow(trigger, settings = {}, page = '') {
		const stopwatch = { type: 'CUSTOM.stopwatch', parameters: { times: this.times, page } };
		return await this.editor.addWorkflow(inARow(trigger.type, [trigger, stopwatch], settings));
	}

	/** A first publication, from which changes pile up. */
	async subscribe(workflow: string) {
		await this.laps(workflow, 0);
		return workflow;
	}

	/** Publishes the workflow until that many items have run. */
	async laps(workflow: string, items: number, meanwhile?: () => Promise<void>) {
		writeFileSync(this.times, '');
		await this.editor.publish(workflow);
		await meanwhile?.();
		const laps = await until(async () => {
			await sleep(250);
			const lines = readFileSync(this.times, 'utf8').split('\n').slice(0, -1);
			const all = lines.map((line) => JSON.parse(line));
			return all.reduce((sum, lap) => sum + lap.items, 0) >= items && all;
		}, 600_000);
		// The last run has yet to end, and would otherwise be repeated.
		await sleep(1500);
		await this.editor.unpublish(workflow);
		return laps;
	}

	async itemsPerSecond(workflow: string) {
		const laps = await this.laps(workflow, PAGES * PAGE_SIZE);
		if (laps.length !== PAGES) throw new Error(`${laps.length} runs instead of ${PAGES}`);
		return (((PAGES - 1) * PAGE_SIZE) / (laps.at(-1).at - laps[0].at)) * 1000;
	}

	close() {
		rmSync(this.folder, { recursive: true });
	}
}

async function keepOnePage(rig: Rig, hana: Hana) {
	await createOrders(hana, 'SAMPLE');
	const workflow = await rig.workflow(triggerOn(hana, ['SAMPLE']), {}, rig.page);
	await rig.laps(
		workflow,
		PAGE_SIZE,
		async () => void (await addOrders(hana, 'SAMPLE', 1, PAGE_SIZE)),
	);
}

async function drain(rig: Rig, hana: Hana, saving: 'all' | 'none'): Promise<Figure> {
	const table = `DRAIN_${saving.toUpperCase()}`;
	await createOrders(hana, table);
	const settings = { saveDataSuccessExecution: saving };
	const ours = await rig.subscribe(await rig.workflow(triggerOn(hana, [table]), settings));
	const pages = { type: 'CUSTOM.pages', parameters: { page: rig.page, count: PAGES } };
	const ideal = await rig.workflow(pages, settings);
	const rows = PAGES * PAGE_SIZE;
	const ratios: number[] = [];
	let idealRate = 0;
	const rates = await sideBySide(
		{
			ideal: async () => (idealRate = await rig.itemsPerSecond(ideal)),
			async ours() {
				await addOrders(hana, table, ratios.length * rows, rows);
				const rate = await rig.itemsPerSecond(ours);
				ratios.push(rate / idealRate);
				return rate;
			},
		},
		DRAIN_ROUNDS,
	);
	const spread = ratios.slice(1).map((ratio) => ratio.toFixed(2));
	return {
		name: `Draining a backlog, against a trigger without I/O, with runs ${saving === 'all' ? 'saved' : 'not saved'}`,
		value: rates.ours / rates.ideal,
		unit: 'times',
		// The goal is for n8n as it comes.
		atLeast: saving === 'all' ? 0.9 : undefined,
		detail: `${Math.round(rates.ours)} against ${Math.round(rates.ideal)} items/s, ${PAGES} pages of ${PAGE_SIZE} inserts of 8 columns; rounds ${spread.join(', ')}`,
	};
}

async function latency(rig: Rig, hana: Hana): Promise<Figure> {
	await createOrders(hana, 'LATENCY');
	const committed: number[] = [];
	const laps = await rig.laps(
		await rig.workflow(triggerOn(hana, ['LATENCY'])),
		COMMITS,
		async () => {
			for (let id = 0; id < COMMITS; id++) {
				// No divisor of the poll interval, so that the commits fall on all parts of it.
				await sleep(230);
				await hana.sql(`INSERT INTO LATENCY (ID) VALUES (${id})`);
				committed.push(Date.now());
			}
		},
	);
	const delays = committed.map((at, id) => laps.findLast(({ key }) => key.ID <= id).at - at);
	return {
		name: 'From commit to workflow start, 95th percentile',
		value: percentile(delays, 0.95),
		unit: 'ms',
		atMost: 250,
		detail: `median ${percentile(delays, 0.5)} ms, ${COMMITS} commits, Poll Interval ${POLL_MS} ms`,
	};
}

export async function inN8n(hana: Hana): Promise<Figure[]> {
	const n8n = await startN8n({ env: { N8N_CUSTOM_EXTENSIONS: join(__dirname, 'nodes') } });
	const rig = new Rig(n8n.editor);
	try {
		await n8n.editor.addCredential('sapHanaApi', hana.credential);
		await keepOnePage(rig, hana);
		return [
			await drain(rig, hana, 'all'),
			await drain(rig, hana, 'none'),
			await latency(rig, hana),
		];
	} finally {
		await n8n.close();
		rig.close();
	}
}
