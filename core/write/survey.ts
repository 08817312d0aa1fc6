import type { SqlType } from '../driver/session';
import { inferType } from './infer';
import type { Seen } from './infer';
import type { Part } from './parts';
import { Profile } from './profile';
import type { KnownColumn } from './profile';
import type { WriteRequest } from './request';
import { agreed, Spelling } from './spelling';
import type { Mark } from './spelling';

/** How one part spells the numbers and dates of one column, as far as that is settled. */
export interface ColumnSpelling {
	separator?: Mark;
	dateFormat?: string;
}

/** A first pass over all rows, for what no single value shows: a column's type, and its spelling. */
export class Survey {
	private readonly profiles = new Map<Part, Map<string, Profile>>();
	rows = 0;

	private constructor(private readonly request: WriteRequest) {}

	static async of(
		request: WriteRequest,
		parts: Part[],
		columnOf: Map<string, string>,
		known: KnownColumn[],
	): Promise<Survey> {
		const survey = new Survey(request);
		const knownByName = new Map(known.map((column) => [column.name, column]));
		for (const part of parts) {
			const byColumn = new Map<string, Profile>();
			const byField = new Map<string, Profile>();
			for (const field of part.fields) {
				const name = columnOf.get(field);
				if (name === undefined) continue;
				const { decimalSeparator } = request.values;
				const profile =
					byColumn.get(name) ?? new Profile(part, knownByName.get(name), decimalSeparator);
				profile.declared = part.file?.types?.get(field);
				byColumn.set(name, profile);
				byField.set(field, profile);
			}
			survey.profiles.set(part, byColumn);
			for await (const rows of part.chunks()) {
				survey.rows += rows.length;
				for (const { fields, fault } of rows) {
					if (!fault) for (const field in fields) byField.get(field)?.add(fields[field]);
				}
			}
		}
		return survey;
	}

	readingOf(part: Part, name: string, type: SqlType): ColumnSpelling {
		const { values, spreadsheetChecks } = this.request;
		const profiles = this.profiles.get(part) ?? new Map<string, Profile>();
		const own = profiles.get(name) ?? new Spelling();
		const all = [...profiles.values()].filter(({ isText }) => !isText);
		const marks = agreed(
			own.marks,
			all.map((one) => one.marks),
		);
		const orders = agreed(
			own.orders,
			all.map((one) => one.orders),
		);
		// Semicolons are what a spreadsheet writes where the comma marks decimals.
		const isPlain = !spreadsheetChecks || (part.file?.delimiter !== ';' && own.isCanonical(type));
		const shown = marks.value ?? (isPlain && !marks.disputed ? '.' : undefined);
		const isTyped = part.file?.format === 'parquet';
		return {
			separator: isTyped ? '.' : (values.decimalSeparator ?? shown),
			dateFormat: values.dateFormat || orders.value,
		};
	}

	seenIn(name: string): Seen {
		const seen: Seen = { kinds: new Set(), longest: 0 };
		for (const [part, profiles] of this.profiles) {
			const profile = profiles.get(name);
			if (!profile) continue;
			const { separator } = this.readingOf(part, name, { name: 'DECIMAL' });
			for (const kind of profile.kinds) seen.kinds.add(kind);
			for (const mark of profile.doubts) seen.kinds.add(mark === separator ? 'decimal' : 'integer');
			if (profile.isText) seen.kinds.add('text');
			seen.longest = Math.max(seen.longest, profile.longest);
			seen.declared ??= profile.declared;
		}
		return seen;
	}

	typeOf(name: string): SqlType {
		return inferType(this.seenIn(name), this.request.numbersAsDecimal);
	}
}
