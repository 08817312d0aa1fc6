import { isDeepStrictEqual } from 'node:util';

import { Failure } from '../errors';
import { memberPath, option, type ODataQuery } from '../sources/odp/address';
import type { ODataClient } from '../sources/odp/client';
import type { EntitySet } from '../sources/odp/metadata';
import { type Entry, type EntryPage, readPage } from '../sources/odp/pages';
import { Refusal } from '../sources/odp/refusal';
import { OdpSubscription } from '../sources/odp/subscription';
import { tableOf } from '../sources/odp/table';
import { edmReader } from '../sources/odp/values';
import { type Checks, type Finding, runCheck, Skipped } from './check';

const PAGE_SIZE = 2;

/** One entity set. It is only ever read plainly, a few rows at a time, and never with a delta token. */
class CheckedSet {
	readonly subscription: OdpSubscription;
	private sampled?: Promise<EntryPage[]>;

	constructor(
		private readonly client: ODataClient,
		readonly set: EntitySet,
	) {
		this.subscription = new OdpSubscription(client, set);
	}

	async read(query: ODataQuery): Promise<EntryPage> {
		const path = memberPath(this.set.service, this.set.name);
		return await readPage(this.client, path, query, `odata.maxpagesize=${PAGE_SIZE}`).catch(
			(error: unknown) => {
				if (!(error instanceof Refusal) || error.status !== 403) throw error;
				throw new Skipped('The user may not read the rows', 'S_SERVICE for this service');
			},
		);
	}

	/** The first two pages, read once for all checks. */
	async sample(): Promise<EntryPage[]> {
		this.sampled ??= this.read(option('$top', 2 * PAGE_SIZE)).then(async (first) =>
			first.next ? [first, await this.read(first.next)] : [first],
		);
		return await this.sampled;
	}

	async rows(): Promise<Entry[]> {
		const rows = (await this.sample()).flatMap(({ entries }) => entries);
		if (rows.length === 0) throw new Skipped('The entity set has no rows');
		return rows;
	}

	requireDeltas(): void {
		if (!this.set.tracksChanges) throw new Skipped('The entity set has no deltas');
	}
}

const CHECKS: Checks<CheckedSet> = {
	deltas: {
		feature: 'Changes',
		assumption: 'The entity set tracks changes, and marks its change mode and counter columns',
		otherwise: 'Only Full Copy on Every Run works',
		expected: { tracksChanges: true, changeMode: true, counter: true },
		observe: async ({ set }) => ({
			tracksChanges: set.tracksChanges,
			changeMode: set.modeColumn !== undefined,
			counter: set.counterColumn !== undefined,
		}),
	},
	businessKey: {
		feature: 'Changes',
		assumption: 'The key in $metadata identifies a row: it holds no measure, and not every column',
		otherwise: 'The trigger needs Key Columns',
		expected: { hasKey: true, holdsMeasure: false, holdsEveryColumn: false },
		observe: async ({ set: { key, properties } }) => ({
			hasKey: key.length > 0,
			holdsMeasure: properties.some(({ name, measure }) => measure && key.includes(name)),
			holdsEveryColumn: key.length === properties.length,
		}),
	},
	subscriptionFunctions: {
		feature: 'SAP ODP Admin',
		assumption: 'SubscribedTo… answers a GET in JSON, and a function ends the subscription',
		otherwise: 'An ended subscription is not recognised, or has to be ended in ODQMON',
		expected: { answers: true, canEnd: true },
		async observe(service) {
			service.requireDeltas();
			return {
				answers: (await service.subscription.exists()) !== undefined,
				canEnd: service.set.terminateFunction !== undefined,
			};
		},
	},
	deltaTokens: {
		feature: 'Recovery',
		assumption: 'DeltaLinksOf… lists tokens that sort by age, and marks at most one initial load',
		otherwise: 'A missing delta link stops the trigger, and a takeover is named wrongly',
		expected: { listed: true, sortByAge: true, initialLoadIsFirst: true },
		async observe(service) {
			service.requireDeltas();
			const links = await service.subscription.links();
			if (links.length === 0 && !(await service.subscription.exists())) {
				throw new Skipped('The user has no subscription yet');
			}
			const times = links.map(({ createdAt }) => Number(/\d+/.exec(String(createdAt))?.[0]));
			return {
				listed: links.length > 0,
				sortByAge: times.every((time, at) => time >= (times[at - 1] ?? 0)),
				initialLoadIsFirst: !links.slice(1).some(({ initialLoad }) => initialLoad),
			};
		},
	},
	plainRead: {
		feature: 'Tests in the editor, and Full Copy on Every Run',
		assumption: "A read that does not ask for changes leaves the user's subscription alone",
		otherwise: 'Such a read makes a published trigger reload',
		expected: { subscriptionChanged: false, deltaLink: false },
		async observe(service) {
			const { subscription } = service;
			// A published trigger may add tokens meanwhile, but no initial load.
			const state = async (): Promise<unknown> => [
				await subscription.exists(),
				(await subscription.links()).filter(({ initialLoad }) => initialLoad),
			];
			const before = await state();
			const deltaLink = (await service.sample()).some(({ token }) => token !== undefined);
			return { subscriptionChanged: !isDeepStrictEqual(before, await state()), deltaLink };
		},
	},
	pageSize: {
		feature: 'Page Size',
		assumption: 'SAP sends no more rows in a page than it is asked for',
		otherwise: 'A large load comes in one reply, and may be refused for its size',
		expected: { firstPage: PAGE_SIZE },
		async observe(service) {
			if ((await service.rows()).length <= PAGE_SIZE) throw new Skipped('There are too few rows');
			return { firstPage: (await service.sample())[0].entries.length };
		},
	},
	repeatedPage: {
		feature: 'Recovery',
		assumption: 'A page that is asked for twice is the same, or is refused',
		otherwise: 'Rows are lost after a cut connection',
		expected: 'the same rows, or refused',
		accepts: (seen) => seen !== 'other rows',
		async observe(service) {
			const [{ next }, second] = await service.sample();
			if (!next) throw new Skipped('The rows came in one page');
			return await service.read(next).then(
				({ entries }) =>
					isDeepStrictEqual(entries, second.entries) ? 'the same rows' : 'other rows',
				(error: unknown) => {
					if (!(error instanceof Refusal)) throw error;
					return 'refused';
				},
			);
		},
	},
	chosenColumns: {
		feature: 'Columns',
		assumption: '$select gives the chosen column and no other',
		otherwise: 'Columns that are left out still travel to n8n',
		expected: { columns: 1 },
		async observe(service) {
			await service.rows();
			const query = [...option('$select', service.set.properties[0].name), ...option('$top', 1)];
			const [entry = {}] = (await service.read(query)).entries;
			return { columns: Object.keys(entry).filter((name) => name !== '__metadata').length };
		},
	},
	readableValues: {
		feature: 'All rows',
		assumption: 'Values come in the forms of OData v2',
		otherwise: 'Pages with a value of the listed types are refused',
		expected: { unreadable: [] },
		async observe(service) {
			const rows = await service.rows();
			const { columns } = tableOf(service.set);
			const unreadable = service.set.properties.filter((property, at) => {
				const read = edmReader(property, columns[at].type);
				try {
					rows.forEach((row) => read(row[property.name] ?? null));
					return false;
				} catch {
					return true;
				}
			});
			return { unreadable: [...new Set(unreadable.map(({ type }) => type))] };
		},
	},
	utcTimestamps: {
		feature: 'Timestamps',
		assumption: 'Timestamps carry no offset other than zero, whose meaning is not documented',
		otherwise: 'Timestamps may be shifted by their offset',
		expected: { withOffset: 0 },
		async observe(service) {
			const values = (await service.rows()).flatMap((row) => Object.values(row).map(String));
			const moments = values.filter((value) => value.startsWith('/Date('));
			if (moments.length === 0) throw new Skipped('The first rows hold no date or timestamp');
			return { withOffset: moments.filter((value) => /\d[+-]0*[1-9]/.test(value)).length };
		},
	},
};

/** SAP's texts name users, systems and values. A failure to reach SAP ends the run. */
function describeError(error: unknown): string {
	if (error instanceof Refusal && error.status !== 401) return `HTTP ${error.status}`;
	if (error instanceof Refusal || !(error instanceof Failure) || error.temporary) throw error;
	return 'an unreadable reply';
}

export async function checkService(client: ODataClient, set: EntitySet): Promise<Finding[]> {
	const service = new CheckedSet(client, set);
	const findings: Finding[] = [];
	for (const [name, check] of Object.entries(CHECKS)) {
		findings.push(await runCheck(name, check, service, describeError));
	}
	return findings;
}
