import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { Failure, InputError, messageOf } from '../../core/errors';
import { qualify } from '../../core/sql/identifier';
import { MAX_BAD_ROWS } from '../../core/write/check';
import type { SessionLender } from '../../core/write/reconnect';
import { placeOf, refuseTruncated, RowError } from '../../core/write/row';
import { TableWrite } from '../../core/write/write';
import type { WriteReport } from '../../core/write/write';
import { openDatabase, refuseIfReadOnly } from '../shared/database';
import { hintOf, toNodeError } from '../shared/failure';
import { sessionOptions } from '../shared/limits';
import { itemsOutput, summaryOutput } from './output';
import { readInput } from './rows';
import { readSettings } from './settings';
import { countName, refusedIn } from './summary';

/**
 * What Retry On Fail must not write again. n8n gives each run of a node its own item objects, and
 * the same ones to every try of that run.
 */
const earlierTries = new WeakMap<INodeExecutionData, WriteReport[]>();

export async function executeWrite(context: IExecuteFunctions): Promise<INodeExecutionData[]> {
	const [firstItem] = context.getInputData();
	if (!firstItem) return [];
	const options = context.getNodeParameter('options', 0);
	const settings = readSettings(context, options);
	const isReplace = settings.operation === 'replace';
	// Data or the mapper would leave the mark behind on the item.
	if (isReplace) for (const { json } of context.getInputData()) refuseTruncated(json);
	const connection = await connectionOf(context, options.timeout, settings.preview);
	const inputs = readInput(context);
	const earlier = earlierTries.get(firstItem);
	const writes = inputs.map(
		(input, at) => new TableWrite(connection, { ...settings, ...input }, earlier?.[at]),
	);
	const reports = writes.map(({ report }) => report);
	if (context.getNode().retryOnFail) earlierTries.set(firstItem, reports);
	const failIfStopped = (report: WriteReport): void => {
		if (!report.stop || context.continueOnFail()) return;
		throw stoppedError(
			context,
			report,
			countName(settings),
			sum(reports, (one) => one.affected),
		);
	};
	for (const write of writes) {
		await write.check();
		failIfStopped(write.report);
	}
	if (isReplace) refuseReplacingTwice(reports);
	for (const write of writes) {
		await write.apply();
		failIfStopped(write.report);
	}
	warnOfSetAside(context, reports);
	const results = inputs.map((input, at) => ({ settings, input, report: reports[at] }));
	if (options.output === 'items' && !settings.preview) return itemsOutput(context, results);
	return results.flatMap((result) => summaryOutput(context, result));
}

async function connectionOf(
	context: IExecuteFunctions,
	timeout: unknown,
	preview: boolean,
): Promise<SessionLender> {
	const limits = sessionOptions(context, timeout);
	const database = await openDatabase(context);
	if (!preview) refuseIfReadOnly(database, 'writing to a table');
	return {
		withSession: async (work) => await database.withSession(work, limits),
		signal: limits.signal,
	};
}

const sum = (reports: WriteReport[], count: (report: WriteReport) => number): number =>
	reports.reduce((total, report) => total + count(report), 0);

/** The second replace would delete the rows of the first. */
function refuseReplacingTwice(reports: WriteReport[]): void {
	const names = reports.flatMap(({ plan }) => (plan ? [qualify(plan.target.table)] : []));
	const twice = names.find((name, at) => names.indexOf(name) < at);
	if (twice === undefined) return;
	throw new InputError(
		`Replace is refused: the items name ${twice} in more than one way`,
		'Have the expressions in Schema and Table give one spelling.',
	);
}

function stoppedError(
	context: IExecuteFunctions,
	{ stop, unfit, checked, last }: WriteReport,
	count: string,
	affected: number,
): Error {
	const error = stop?.error;
	const bad = checked?.tooManyBad ? `more than ${MAX_BAD_ROWS}` : unfit.length;
	const inDoubt = stop?.rows ? `${stop.rows.length}, from ${placeOf(stop.rows[0])} on` : 'all';
	const facts = [
		error === unfit[0] && unfit.length > 1 && `first of ${bad} bad rows`,
		`${count} so far: ${affected}`,
		last?.file && `written up to ${placeOf(last)}`,
		stop?.outcomeUnknown && `rows in doubt: ${inDoubt}`,
	].filter(Boolean);
	const failure = new Failure(`${messageOf(error)} (${facts.join('; ')})`, { hint: hintOf(error) });
	const item = error instanceof RowError ? error.row.item : undefined;
	const nodeError = toNodeError(context.getNode(), failure, item);
	nodeError.context[count] = affected;
	return nodeError;
}

function warnOfSetAside(context: IExecuteFunctions, reports: WriteReport[]): void {
	const count = sum(reports, (report) => (report.stop ? 0 : refusedIn(report).length));
	if (count === 0) return;
	context.addExecutionHints({
		type: 'warning',
		location: 'outputPane',
		message: `Rows that were set aside and not written: ${count}`,
	});
}
