import { fullName, type Table, type TableName } from '../../catalog/table';
import { Failure, InputError } from '../../errors';
import { gapText } from '../../pipeline/decide';
import { isOutage } from '../../pipeline/health';
import type { Workflow } from '../../pipeline/workflow';
import { requireReadable } from '../table/readable';
import { checkKey, checkSettings, refuseMasked, requireKey } from '../table/refusals';
import { type Choice, choose, select } from '../table/selection';
import type { TableSettings, TriggerSettings } from '../table/settings';
import { controlSql, createControlTables } from './capture/control';
import { withSchemaSql } from './capture/dbaScripts';
import { hasDemand, type Logging } from './capture/demand';
import { forTheDba } from './capture/failures';
import type { Actual } from './capture/inspect';
import type { Capture, Demand } from './capture/model';
import { captureId } from './capture/names';
import { requirePrivileges, safeSequenceCache } from './capture/privileges';
import { exclusively, type Operator, reconcile } from './capture/reconcile';
import { shapeFor } from './capture/shape';
import { readCaptures } from './capture/store';
import { sqlOf, surveyOf } from './capture/survey';
import { findCaptures, refuseUncapturable, requireCapturable } from './capture/tables';
import { tendSchema } from './capture/upkeep';
import { demandOf } from './columns';
import {
	beginning,
	deleteSubscription,
	headOf,
	insertSubscription,
	liveSubscriptions,
	readSubscriptions,
	type Subscription,
	termsOf,
	updateSubscription,
} from './subscriptions';

const ONLY_TO_CHECK = { withLabels: false };

export interface FollowedTable {
	tableName: TableName;
	table: TableSettings;
	/** Undefined while the table is gone, or its settings do not fit it. */
	demand?: Demand;
}

interface Candidate extends FollowedTable {
	capture?: Capture;
	/** The selection's digest, for a table that is not subscribed yet. */
	newDigest?: string;
}

const continues = (subscription?: Subscription, capture?: Capture): boolean =>
	subscription?.isLive === true &&
	subscription.checkpoint.cursor.epoch === capture?.epoch &&
	capture.state !== 'removing';

/**
 * Checks everything, then installs and subscribes what is new. A mistake in the set-up
 * fails it. Trouble with a table that is followed already does not, since that would stop the others.
 */
export class Activation {
	private readonly undo: Array<() => Promise<unknown>> = [];

	constructor(
		private readonly operator: Operator,
		private readonly settings: TriggerSettings,
		private readonly workflow: Workflow,
	) {}

	async run(): Promise<FollowedTable[]> {
		const { operator, settings } = this;
		const control = await controlSql(operator);
		const captures = await readCaptures(operator);
		const own =
			control.length > 0 ? [] : await readSubscriptions(operator, { key: settings.subscription });
		const namesOf = (tables: TableSettings[]): string[] => tables.map(({ name }) => name);
		const { schema, tables } = settings;
		const found = await findCaptures(operator.session, captures, schema, namesOf(tables));
		const unknown = tables.filter((_, at) => !found[at]);
		const uncaptured = await requireCapturable(operator, schema, namesOf(unknown));
		const candidates = new Map<string, Candidate>();
		for (const [at, table] of tables.entries()) {
			const known = uncaptured[unknown.indexOf(table)];
			const candidate = await this.examine(table, found[at], own, known);
			candidates.set(captureId(candidate.tableName), candidate);
		}
		const fresh = [...candidates.values()].filter(({ newDigest }) => newDigest !== undefined);
		if (fresh.length > 0) await this.subscribeAll(fresh, control);
		// This raises the format of control tables that an earlier release made.
		else await createControlTables(operator);
		const warning = (await tendSchema(operator))?.warning;
		if (warning) this.workflow.log('warn', warning);
		return [...candidates.values()];
	}

	private async examine(
		table: TableSettings,
		capture: Capture | undefined,
		own: Subscription[],
		known?: Table,
	): Promise<Candidate> {
		const { operator, settings } = this;
		const subscription = own.find((one) => one.captureId === capture?.id);
		if (!capture || !continues(subscription, capture)) {
			const found = known ?? (await requireReadable(operator.session, settings.schema, table.name));
			const choice = await choose(operator.session, found, table, settings, ONLY_TO_CHECK);
			return {
				tableName: { schema: found.schema, name: found.name },
				table,
				capture,
				demand: await this.check(found, choice, capture, true),
				newDigest: choice.digest,
			};
		}
		// What fails here, the watch reports.
		const keep = async (logging?: Logging): Promise<Actual | void> =>
			await reconcile({ ...operator, waits: false }, capture.tableName, {
				action: 'keep',
				logging,
			}).catch((error: unknown) => {
				if (isOutage(error)) throw error;
			});
		const candidate: Candidate = { tableName: capture.tableName, table, capture };
		// Before any check: stale triggers may be blocking writers.
		const actual = await keep();
		if (!actual?.table) return candidate;
		const choice = await choose(operator.session, actual.table, table, settings, ONLY_TO_CHECK);
		const isEdited = subscription?.checkpoint.selection !== choice.digest;
		const demand = await this.check(actual.table, choice, capture, isEdited).catch(
			(error: unknown) => {
				if (isEdited || !(error instanceof InputError)) throw error;
				this.workflow.reportFailure(error);
				return undefined;
			},
		);
		if (demand && !hasDemand(capture, demand)) await keep({ demand });
		return { ...candidate, demand };
	}

	/** Returns what the table's log must hold. */
	private async check(
		found: Table,
		choice: Choice,
		capture: Capture | undefined,
		readsKeys: boolean,
	): Promise<Demand> {
		const { settings } = this;
		const { session } = this.operator;
		refuseUncapturable(found);
		const selection = select(
			found,
			shapeFor(found, capture?.definition.excluded),
			choice,
			settings,
		);
		await checkSettings(session, selection, choice);
		await refuseMasked(session, found, selection);
		if (settings.detectBy === 'keyTriggers')
			requireKey(selection, 'Key Triggers need one to find a row by');
		if (settings.runMode === 'fullThenChanges' || settings.onGap === 'reload')
			requireKey(selection);
		if (readsKeys) await checkKey(session, selection);
		return demandOf(selection, choice, settings);
	}

	private async subscribeAll(fresh: Candidate[], control: string[]): Promise<void> {
		const { operator } = this;
		const tableNames = fresh.map(({ tableName }) => tableName);
		const uncaptured = fresh.filter(({ capture }) => !capture).map(({ tableName }) => tableName);
		const creates = operator.runsDdl && uncaptured.length > 0;
		await requirePrivileges(operator, tableNames, creates ? uncaptured : []);
		const sequenceCache = uncaptured.length > 0 ? await safeSequenceCache(operator.session) : 1;
		if (!operator.runsDdl && uncaptured.length > 0) {
			const statements: string[] = [];
			for (const { tableName, demand } of fresh.filter(({ capture }) => !capture)) {
				const intent = { action: 'install', sequenceCache, logging: { demand } } as const;
				statements.push(...sqlOf(await surveyOf(operator, tableName, undefined, intent)));
			}
			throw forTheDba(uncaptured, await withSchemaSql(operator, control, statements));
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

	private async subscribe(
		{ tableName, capture, demand, newDigest }: Candidate,
		cache: number,
	): Promise<void> {
		const { operator, settings } = this;
		const id = { key: settings.subscription, captureId: captureId(tableName) };
		if (!capture) this.undo.push(async () => await this.uninstall(tableName));
		await exclusively(operator, tableName, async (converge) => {
			const sequenceCache = capture ? undefined : cache;
			const stored = (await converge({ action: 'install', sequenceCache, logging: { demand } }))
				.stored as Capture;
			const [last] = await readSubscriptions(operator, id);
			if (continues(last, stored)) return;
			const copy = settings.runMode === 'fullThenChanges';
			const start = beginning(await headOf(operator, stored), copy, last);
			const row = {
				checkpoint: { ...start, selection: newDigest ?? null },
				terms: termsOf(settings),
			};
			if (last) {
				const cause = last.checkpoint.reason ?? 'its capture was installed anew';
				const hint = copy ? 'The table is copied again.' : 'Changes are delivered from now on.';
				this.workflow.reportFailure(new Failure(gapText(fullName(tableName), cause), { hint }));
				await updateSubscription(operator, id, row);
			} else {
				await insertSubscription(operator, id, row);
			}
			this.undo.push(async () => await deleteSubscription(operator, id));
		});
	}

	private async uninstall(tableName: TableName): Promise<void> {
		const { operator } = this;
		await exclusively(operator, tableName, async (converge) => {
			const subscriptions = await liveSubscriptions(operator, { captureId: captureId(tableName) });
			if (subscriptions.length === 0) await converge({ action: 'remove' });
		});
	}
}
