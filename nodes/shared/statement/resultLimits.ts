import type { IDataObject, IExecuteFunctions, INodeProperties } from 'n8n-workflow';

import { boundedNumber } from '../../../core/bounds';
import type { ResultColumn, SqlRow } from '../../../core/driver/session';
import { Failure } from '../../../core/errors';
import { familyOf } from '../../../core/values/family';
import { isEmpty } from '../../../core/values/rule';
import { whenEither } from '../whenEither';

const MAX_ROWS = { name: 'Max Rows', min: 1, max: 10_000_000, whole: true };
const MAX_SIZE = { name: 'Max Size', min: 0.001, max: 2000 };
const DEFAULTS = { rows: 50_000, megabytes: 40 };
/** Everything that a tool returns goes into a model's context. */
const TOOL_DEFAULTS = { rows: 100, megabytes: 0.1 };

const failAtLimitOption: INodeProperties = {
	displayName: 'Fail at a Limit',
	name: 'failAtLimit',
	type: 'boolean',
	default: false,
	description:
		'Whether a result past the Max Rows or Max Size that you set is an error. Otherwise it is cut, and marked with _truncated: true.',
};

const IS_SET = [{ _cnd: { exists: true as const } }];
export const failAtLimitOptions = whenEither(
	failAtLimitOption,
	{ maxRows: IS_SET },
	{ maxSize: IS_SET },
);

export const maxRowsOption: INodeProperties = {
	displayName: 'Max Rows',
	name: 'maxRows',
	type: 'number',
	default: 50000,
	typeOptions: { minValue: MAX_ROWS.min, maxValue: MAX_ROWS.max },
	description:
		"Cuts the result of each input item. Without this option, more than 50,000 rows (100 for an agent's tool) are an error, except in a file.",
};

export const maxSizeOption: INodeProperties = {
	displayName: 'Max Size (MB)',
	name: 'maxSize',
	type: 'number',
	default: 40,
	typeOptions: { minValue: MAX_SIZE.min, maxValue: MAX_SIZE.max },
	description:
		"Cuts the results of all input items together. Without this option, more than 40 MB (0.1 for an agent's tool) are an error.",
};

export interface Limit {
	/** The field that changes it. */
	name: string;
	value: number;
	/** Only a limit that the user set may cut a result. */
	isSet: boolean;
	/** How to get the whole result. */
	advice: string;
}

export const NO_LIMIT: Limit = { name: '', value: Infinity, isSet: false, advice: '' };

/** Counts the rows of one input item. */
export interface Meter {
	readonly maxRows: number;
	/** False for the first row past a limit, and from then on. */
	admits(bytes: number): boolean;
	/** Whether the result was cut. Throws if it may not be, or if no item could carry the mark. */
	finish(canMark?: boolean): boolean;
}

/** Max Rows and Max Size, for all items of one run. */
export class ResultLimits {
	/** True once the size limit has cut a result. */
	isFull = false;
	private readonly rows: Limit;
	private readonly size: Limit;
	private bytesLeft: number;
	private readonly warnings = new Set<string>();

	constructor(
		private readonly context: IExecuteFunctions,
		private readonly options: IDataObject,
	) {
		// An agent may run its tools as ordinary nodes, and then only the type's name tells.
		const defaults = context.getNode().type.endsWith('Tool') ? TOOL_DEFAULTS : DEFAULTS;
		// n8n fills in no defaults inside a collection, so an option that is there was added by the user.
		const limit = (typed: unknown, bounds: typeof MAX_SIZE, fallback: number): Limit => ({
			name: bounds.name,
			value: boundedNumber(typed, { ...bounds, fallback }),
			isSet: !isEmpty(typed),
			advice: `Narrow the query, or set a higher ${bounds.name} under Options. SAP HANA Query can also put any number of rows into a file.`,
		});
		this.rows = limit(options.maxRows, MAX_ROWS, defaults.rows);
		this.size = limit(options.maxSize, MAX_SIZE, defaults.megabytes);
		this.bytesLeft = this.size.value * 2 ** 20;
	}

	/** `rowLimit` takes the place of the default for Max Rows. */
	meter(rowLimit: Limit = this.rows): Meter {
		const rows = this.rows.isSet ? this.rows : rowLimit;
		let [count, bytesLeft] = [0, this.bytesLeft];
		let reached: Limit | undefined;
		return {
			maxRows: rows.value,
			admits: (bytes) => {
				if (reached) return false;
				if (++count > rows.value) reached = rows;
				else if ((bytesLeft -= bytes) < 0) reached = this.size;
				return !reached;
			},
			finish: (canMark = true) => {
				if (reached) this.cut(reached, canMark);
				this.bytesLeft = bytesLeft;
				return reached !== undefined;
			},
		};
	}

	private cut(limit: Limit, canMark: boolean): void {
		const bySize = limit === this.size;
		const described = `${limit.value.toLocaleString('en-US')} ${bySize ? 'MB' : 'rows'} (${limit.name})`;
		if (!limit.isSet || this.options.failAtLimit || !canMark) {
			throw new Failure(
				`The result is larger than the ${limit.isSet ? '' : 'default '}limit of ${described}`,
				{ hint: limit.advice },
			);
		}
		this.isFull ||= bySize;
		const later = bySize && this.context.getInputData().length > 1;
		const message = `The result was cut at the limit of ${described}${later ? ', and later input items gave no rows' : ''}. ${limit.advice}`;
		if (this.warnings.has(message)) return;
		this.warnings.add(message);
		this.context.addExecutionHints({ message, type: 'warning', location: 'outputPane' });
	}
}

/** About the bytes of a row as JSON, without making that JSON. */
export function rowSizer(columns: ResultColumn[]): (row: SqlRow) => number {
	const names = columns.reduce((sum, { name }) => sum + Buffer.byteLength(name) + 4, 2);
	const isText = columns.map(({ type }) => familyOf(type) === 'text');
	return (row) => {
		let bytes = names;
		for (let index = 0; index < row.length; index++) {
			const value = row[index];
			if (typeof value === 'string') {
				bytes += 2 + (isText[index] ? Buffer.byteLength(value) : value.length);
			} else bytes += typeof value === 'object' && value ? 2 + (value.length * 4) / 3 : 6;
		}
		return bytes;
	};
}
