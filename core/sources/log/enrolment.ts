import { controlSql, createControlTables } from './capture/control';
import { forTheDba } from './capture/failures';
import { inspect } from './capture/inspect';
import { fullName } from '../../catalog/table';
import { type Capture } from './capture/model';
import { captureId } from './capture/names';
import { requirePrivileges, safeSequenceCache } from './capture/privileges';
import { exclusively, type Operator, reconcile } from './capture/reconcile';
import { shapeFor } from './capture/shape';
import {
	findCapture,
	refuseUncapturable,
	requireReadable,
	requireCapturable,
} from './capture/tables';
import { readCaptures } from './capture/store';
import { assess, sqlOf } from './capture/survey';
import type { Workflow } from '../../pipeline/feed';
import { InputError } from '../../errors';
import { isOutage } from './health';
import { gapFailure } from './recovery';
import { checkKey, checkSettings, fingerprintOf, requireKey, select } from './selection';
import type { Settings, TableSettings } from './settings';
import {
	deleteSubscription,
	freshStart,
	insertSubscription,
	isLive,
	readSubscriptions,
	type Subscription,
	termsOf,
	updateSubscription,
} from './store';
import type { FollowedTable } from './watched';

interface Candidate extends FollowedTable {
	capture?: Capture;
	isSubscribed: boolean;
}

const continues = (subscription?: Subscription, capture?: Capture): boolean =>
	subscription !== undefined &&
	isLive(subscription) &&
	subscription.epoch === capture?.epoch &&
	capture.state !== 'removing';

/**
 * An activation: checks everything, then installs and subscribes what is new. A mistake in the set-up
 * fails it. Trouble with a table that is followed already does not, since that would stop the others.
 */
export class Enrolment {
	private readonly undo: Array<() => Promise<unknown>> = [];

	constructor(
		private readonly operator: Operator,
		private readonly settings: Settings,
		private readonly workflow: Workflow,
	) {}

	async run(): Promise<FollowedTable[]> {
		const { operator, settings } = this;
		const control = await controlSql(operator);
		const captures = await readCaptures(operator);
		const own = control.length > 0 ? [] : await readSubscriptions(operator, { key: settings.key });
		const found = new Map<TableSettings, Capture | undefined>();
		for (const table of settings.tables) {
			found.set(table, await findCapture(operator.session, captures, settings.schema, table.name));
		}
		const unknown = settings.tables.filter((table) => !found.get(table)).map(({ name }) => name);
		await requireCapturable(operator, settings.schema, unknown);
		const candidates = new Map<string, Candidate>();
		for (const [table, capture] of found) {
			const candidate = await this.examine(table, capture, own);
			candidates.set(captureId(candidate.tableName), candidate);
		}
		const fresh = [...candidates.values()].filter(({ isSubscribed }) => !isSubscribed);
		if (fresh.length > 0) await this.subscribeAll(fresh, control);
		return [...candidates.values()];
	}

	private async examine(
		table: TableSettings,
		capture: Capture | undefined,
		own: Subscription[],
	): Promise<Candidate> {
		const { operator, settings } = this;
		const subscription = own.find((one) => one.captureId === capture?.id);
		if (!capture || !continues(subscription, capture)) {
			return { tableName: await this.check(table, capture), table, capture, isSubscribed: false };
		}
		// Before any check: stale triggers may be blocking writers. What fails here, the watch reports.
		const actual = await reconcile({ ...operator, waits: false }, capture.tableName, {
			action: 'keep',
		}).catch((error: unknown) => {
			if (isOutage(error)) throw error;
		});
		const isEdited = subscription?.fingerprint !== fingerprintOf(table, settings);
		if (actual?.table) {
			await this.check(table, capture, isEdited).catch((error: unknown) => {
				if (isEdited || !(error instanceof InputError)) throw error;
				this.workflow.reportFailure(error);
			});
		}
		return { tableName: capture.tableName, table, capture, isSubscribed: true };
	}

	private async check(
		table: TableSettings,
		capture?: Capture,
		readsKeys = true,
	): Promise<FollowedTable['tableName']> {
		const { operator, settings } = this;
		const found = await requireReadable(operator.session, settings.schema, table.name);
		refuseUncapturable(found);
		const tableName = { schema: found.schema, name: found.name };
		const selection = select(
			tableName,
			shapeFor(found, capture?.definition.excluded),
			table,
			settings,
		);
		await checkSettings(operator.session, selection, table);
		if (settings.runMode === 'fullThenChanges' || settings.policy === 'reload')
			requireKey(selection);
		if (readsKeys) await checkKey(operator.session, selection);
		return tableName;
	}

	private async subscribeAll(fresh: Candidate[], control: string[]): Promise<void> {
		const { operator } = this;
		const tableNames = fresh.map(({ tableName }) => tableName);
		const uncaptured = fresh.filter(({ capture }) => !capture).map(({ tableName }) => tableName);
		const creates = operator.runsDdl && uncaptured.length > 0;
		await requirePrivileges(operator, tableNames, creates ? uncaptured : []);
		const sequenceCache = creates ? await safeSequenceCache(operator.session) : 1;
		if (!operator.runsDdl && uncaptured.length > 0) {
			const statements = [...control];
			for (const tableName of uncaptured) {
				const actual = await inspect(operator, tableName);
				statements.push(...sqlOf(assess(operator.schema, actual, { action: 'install' })));
			}
			throw forTheDba(uncaptured, statements);
		}
		await createControlTables(operator);
		for (const candidate of fresh) {
			await this.subscribe(candidate, sequenceCache).catch(async (error: unknown) => {
				// A removal that fails as well stays marked, and the next cleanup or activation finishes it.
				for (const step of this.undo.toReversed()) await step().catch(() => undefined);
				throw error;
			});
		}
	}

	private async subscribe({ tableName, table, capture }: Candidate, cache: number): Promise<void> {
		const { operator, settings } = this;
		const id = { key: settings.key, captureId: captureId(tableName) };
		if (!capture) this.undo.push(async () => await this.uninstall(tableName));
		await exclusively(operator, tableName, async (converge) => {
			const sequenceCache = capture ? undefined : cache;
			const stored = (await converge({ action: 'install', sequenceCache })).stored as Capture;
			const [last] = await readSubscriptions(operator, id);
			if (continues(last, stored)) return;
			const copy = settings.runMode === 'fullThenChanges';
			const start = await freshStart(operator, stored, { copy, after: last?.generation });
			const fingerprint = fingerprintOf(table, settings);
			const fields = { ...start, ...termsOf(settings), fingerprint, overruns: 0 };
			if (last) {
				const cause = last.reason ?? 'its capture was installed anew';
				const hint = copy ? 'The table is copied again.' : 'Changes are delivered from now on.';
				this.workflow.reportFailure(gapFailure(fullName(tableName), cause, hint));
				await updateSubscription(operator, id, fields);
			} else {
				await insertSubscription(operator, id, fields);
			}
			this.undo.push(async () => await deleteSubscription(operator, id));
		});
	}

	private async uninstall(tableName: FollowedTable['tableName']): Promise<void> {
		const { operator } = this;
		await exclusively(operator, tableName, async (converge) => {
			const subscriptions = await readSubscriptions(operator, { captureId: captureId(tableName) });
			if (!subscriptions.some(isLive)) await converge({ action: 'remove' });
		});
	}
}
