import { createHash } from 'node:crypto';

import type { SqlType } from '../../driver/session';
import { InputError } from '../../errors';
import type { RunMode } from '../../pipeline/decide';
import { describe } from '../../pipeline/schema';
import { matchName } from '../../sql/identifier';
import type { JsonRow } from '../../values/json';
import type { ReadOptions } from '../../values/options';
import { option, type ODataQuery } from './address';
import type { EntitySet, Property } from './metadata';
import type { Entry } from './pages';
import { malformed } from './refusal';
import { sqlTypeOf } from './table';
import { edmReader } from './values';

/** What the user asked for, as typed. An empty list means what $metadata says. */
export interface EntityChoice {
	keyColumns: string[];
	columns: string[];
	summableColumns: string[];
	filter: string;
	values: ReadOptions;
	/** Every one but `fullEveryRun` subscribes to changes. */
	runMode: RunMode;
	/** Stands for the SAP system and the filter in events. */
	system?: string;
}

const NUMERIC = /^Edm\.(Decimal|Double|Single|S?Byte|Int\d+)$/;

/** The rows and columns to read from an entity set, checked against its $metadata. */
export class EntitySelection {
	readonly key: string[];
	/** The columns whose sign SAP flips in before and reverse images. */
	readonly summable: string[];
	/** True when there are numbers, and nothing says which of them SAP flips. */
	readonly signsUnknown: boolean;
	/** Changes with whatever a subscription, or a copy made from it, is bound to. */
	readonly digest: string;
	/** What each event says of its table. */
	readonly description: string;
	private readonly select?: string;
	private readonly readers: Array<[string, ReturnType<typeof edmReader>]>;

	constructor(
		readonly set: EntitySet,
		private readonly request: EntityChoice,
	) {
		const keyColumns = this.resolve(request.keyColumns, 'Key Columns');
		this.key = keyColumns.length > 0 ? keyColumns : set.key;
		if (this.key.length === 0) throw new InputError(`${set.name} has no key`, 'Set Key Columns.');

		const chosen = this.resolve(request.columns, 'Columns');
		const properties = set.properties.filter(
			({ name }) => chosen.length === 0 || chosen.includes(name) || this.key.includes(name),
		);
		this.readers = properties.map((property) => [property.name, this.readerOf(property)]);
		const names = [...properties.map(({ name }) => name), set.modeColumn, set.counterColumn];
		if (chosen.length > 0) this.select = names.filter(Boolean).join(',');

		this.description = describe({
			columns: properties.map((property) => ({
				name: property.name,
				type: sqlTypeOf(property, this.key.includes(property.name)) as SqlType,
				label: property.label,
			})),
			key: this.key,
			values: request.values,
			system: request.system,
		});

		const summable = this.summableColumns();
		const numbers = properties.filter(({ type }) => NUMERIC.test(type)).map(({ name }) => name);
		this.summable = numbers.filter((name) => summable.includes(name));
		this.signsUnknown = summable.length === 0 && numbers.some((name) => !this.key.includes(name));
		if (request.runMode !== 'fullEveryRun') this.refuseChangingKey(summable);

		const binding = [set.service, set.name, request.filter, this.select, this.key.toSorted()];
		this.digest = createHash('sha256').update(JSON.stringify(binding)).digest('base64url');
	}

	/** SAP lists every column when it knows no key, and then no row has an identity of its own. */
	get keyIsWholeRow(): boolean {
		const { length } = this.set.properties;
		return this.request.keyColumns.length === 0 && length > 1 && this.key.length === length;
	}

	/** Whether SAP itself promises that no two rows share the key. */
	get keyIsUnique(): boolean {
		const { key, properties } = this.set;
		const known = key.length > 0 && (key.length < properties.length || key.length === 1);
		return known && key.every((name) => this.key.includes(name));
	}

	get isFiltered(): boolean {
		return this.request.filter !== '';
	}

	query(partition = ''): ODataQuery {
		const conditions = [this.request.filter, partition].filter((one) => one !== '');
		const filter = conditions.length > 1 ? `(${conditions.join(') and (')})` : conditions[0];
		return [...option('$select', this.select), ...option('$filter', filter)];
	}

	row(entry: Entry): JsonRow {
		const missing = this.key.find((name) => !Object.hasOwn(entry, name));
		if (missing) throw malformed(`a row of ${this.set.name} lacks the key column ${missing}`);
		const present = this.readers.filter(([name]) => Object.hasOwn(entry, name));
		return Object.fromEntries(present.map(([name, read]) => [name, read(entry[name])]));
	}

	keyOf(row: JsonRow): JsonRow {
		return Object.fromEntries(this.key.map((name) => [name, row[name]]));
	}

	/** Under such a key a changed row arrives as a new one, and the old one stays beside it. */
	private refuseChangingKey(summable: string[]): void {
		const measures = this.set.properties
			.filter(
				({ name, measure }) => this.key.includes(name) && (measure || summable.includes(name)),
			)
			.map(({ name }) => name);
		if (!this.keyIsWholeRow && measures.length === 0) return;
		throw new InputError(
			this.keyIsWholeRow
				? `$metadata gives every column of ${this.set.name} as its key, so a changed row would look like a new one`
				: `The key of ${this.set.name} holds the measure ${measures.join(', ')}, so a changed row would look like a new one`,
			'Set Key Columns to the columns that identify a row, without amounts or quantities.',
		);
	}

	private resolve(typed: string[], field: string): string[] {
		const names = this.set.properties.map(({ name }) => name);
		const resolved = typed.map((one) => {
			const name = matchName(one, names);
			if (name !== undefined) return name;
			throw new InputError(
				`${field}: ${this.set.name} has no column "${one}"`,
				`It has: ${names.slice(0, 50).join(', ')}.`,
			);
		});
		return [...new Set(resolved)];
	}

	private summableColumns(): string[] {
		const { properties } = this.set;
		const chosen = this.resolve(this.request.summableColumns, 'Summable Columns');
		const other = properties.find(({ name, type }) => chosen.includes(name) && !NUMERIC.test(type));
		if (other) throw new InputError(`Summable Columns: ${other.name} does not hold numbers`);
		if (chosen.length > 0) return chosen;
		return properties.filter(({ measure }) => measure).map(({ name }) => name);
	}

	private readerOf(property: Property): ReturnType<typeof edmReader> {
		const type = sqlTypeOf(property);
		if (type) return edmReader(property, type, this.request.values);
		throw new InputError(
			`The column ${property.name} has the type ${property.type}, which cannot be read`,
			'Choose the other columns under Columns.',
		);
	}
}
