import type { IRun, ITaskData, ITriggerFunctions } from 'n8n-workflow';

import type { ChangeEvent } from '../../core/pipeline/event';
import type { RunResult } from '../../core/pipeline/workflow';
import type { Report } from '../../core/replicate/sink';

/** The names of the Replicate nodes behind a trigger that apply its changes. */
export function replicateNodes(context: ITriggerFunctions): string[] {
	return context
		.getChildNodes(context.getNode().name, { includeNodeParameters: true })
		.filter(({ type, disabled }) => type.endsWith('.sapHanaReplicate') && !disabled)
		.filter(({ parameters }) => (parameters?.operation ?? 'apply') === 'apply')
		.map(({ name }) => name);
}

type Receipt = Pick<Report, 'schema' | 'table' | 'position'> & { equal?: boolean };

const reportsIn = (tasks: ITaskData[]): Receipt[] =>
	tasks.flatMap(({ data }) => data?.main[0] ?? []).map(({ json }) => json as Receipt);

const tableOf = ({ schema, table }: Receipt): string => `${schema}.${table}`;

/** Reads how a run ended. A run that n8n calls a success has failed if Replicate did not apply all of it. */
export class RunOutcomes {
	/** The tables that each Replicate node has applied before, and so must be given every page of. */
	private readonly replicated: Map<string, Set<string>>;

	constructor(nodes: string[]) {
		this.replicated = new Map(nodes.map((name) => [name, new Set()]));
	}

	/** Only an explicit success counts: n8n also resolves with nothing, or with a cancelled run. */
	of(run: IRun | undefined, events: ChangeEvent[]): RunResult {
		const { error, lastNodeExecuted, runData = {} } = run?.data?.resultData ?? {};
		if (run?.status === 'waiting') return { status: 'waiting' };
		if (run?.status !== 'success') {
			const reason = error?.message ?? `its status was ${run?.status ?? 'not reported'}`;
			return { status: 'failed', reason, node: lastNodeExecuted };
		}
		// In queue mode a run comes without its data. Replicate then finds a hole on the next page.
		if (this.replicated.size === 0 || Object.keys(runData).length === 0)
			return { status: 'success' };
		const verdicts: boolean[] = [];
		for (const node of this.replicated.keys()) {
			const tasks = runData[node] ?? [];
			const reason =
				tasks.find((task) => task.error)?.error?.message ??
				this.shortfall(node, reportsIn(tasks), events);
			if (reason !== undefined) return { status: 'failed', reason, node, unreported: true };
			verdicts.push(...reportsIn(tasks).flatMap(({ equal }) => equal ?? []));
		}
		return { status: 'success', equal: verdicts.length > 0 ? verdicts.every(Boolean) : undefined };
	}

	/** Replicate sees a missing event by the one after it, which the last of a page does not have yet. */
	private shortfall(node: string, reports: Receipt[], events: ChangeEvent[]): string | undefined {
		if (events[0].op === 'check') return undefined;
		const tables = this.replicated.get(node) as Set<string>;
		for (const report of reports) tables.add(tableOf(report));
		const lastEvents = new Map(events.map((event) => [event.table, event]));
		for (const last of lastEvents.values()) {
			const table = tableOf(last);
			const arrived = reports.some(
				(one) => tableOf(one) === table && one.position >= last.position,
			);
			if (arrived || !tables.has(table)) continue;
			return `a change to ${table} did not reach it. Send all of a table's events through it, and choose rows with the trigger's Filter`;
		}
		return undefined;
	}
}
