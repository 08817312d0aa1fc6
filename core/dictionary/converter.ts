import { fullName, type TableName } from '../catalog/table';
import type { ResultColumn, Session, SqlRow, SqlValue } from '../driver/session';
import { Failure, InputError } from '../errors';
import { quote } from '../sql/identifier';
import { familyOf } from '../values/family';
import type { Field } from './fields';
import { type KeyColumn, readKeyMoment, refuseTwins, storedKeys } from './keys';
import { type MomentForm, momentFormOf } from './moments';
import { follow, inputsOf, type FieldRoute, routeSql } from './route';
import { rowsByKey } from './rows';
import { readDictionary, type TableDictionary } from './table';

export interface ConvertedPage {
	/** Without the extra columns. */
	rows: SqlRow[];
	/** By row index, the columns whose value could not be converted and became null. */
	invalid: Map<number, string[]>;
}

interface Amount {
	at: number;
	field: Field;
	route?: FieldRoute;
}

/** SAP Values for some columns of one table. */
export class Converter {
	/** The requested columns, with the types that they have once converted. */
	readonly columns: ResultColumn[];
	/** Further columns of the table that each row must hold, after the requested ones. */
	readonly extra: string[];
	private readonly names: string[];
	private readonly key: KeyColumn[];
	private readonly forms = new Map<number, MomentForm>();
	private readonly amounts: Amount[] = [];

	static async open(
		session: Session,
		{ table, columns, key }: { table: TableName; columns: ResultColumn[]; key: string[] },
	): Promise<Converter> {
		return new Converter(await readDictionary(session, table), columns, key);
	}

	/** `columns` have the table's names and stored types. `keyNames` is empty when nothing identifies a row. */
	constructor(
		private readonly dictionary: TableDictionary,
		columns: ResultColumn[],
		private readonly keyNames: string[],
	) {
		const { table, fields, routes, currencies } = dictionary;
		this.columns = columns.map(({ name, type }, at) => {
			const field = fields.find((candidate) => candidate.name === name);
			const form = field && momentFormOf(field, type);
			if (form) this.forms.set(at, form);
			if (field?.sapType !== 'CURR' || familyOf(type) !== 'decimal')
				return { name, type: form?.type ?? type };
			if (keyNames.includes(name)) {
				throw new InputError(
					`The amount ${name} is part of the key of ${fullName(table)}, so shifting it could merge two rows`,
					'Choose other key columns, or switch SAP Values off.',
				);
			}
			this.amounts.push({ at, field, route: routes.get(name) });
			return { name, type: currencies!.typeFor(type) };
		});
		const requested = columns.map(({ name }) => name);
		const inputs = this.amounts.flatMap(({ route }) => (route ? inputsOf(route) : []));
		this.extra = [...new Set([...keyNames, ...inputs])].filter((name) => !requested.includes(name));
		this.names = [...requested, ...this.extra];
		this.key = keyNames.map((name) => ({ name, form: this.forms.get(requested.indexOf(name)) }));
	}

	/** How a requested column holds a date or time. Undefined for any other column. */
	momentForm(column: string): MomentForm | undefined {
		return this.forms.get(this.names.indexOf(column));
	}

	/** A requested column's shifted amount, for a statement that reads the table without an alias. */
	amountSql(column: string): string | undefined {
		const amount = this.amounts.find(({ field }) => field.name === column);
		if (!amount) return undefined;
		const currency = amount.route ? routeSql(amount.route, this.dictionary.table) : "''";
		return this.dictionary.currencies!.shiftSql(quote(column), amount.field.decimals, currency);
	}

	/** Every stored key that a converted key can stand for. At most one of them exists. */
	storedKeys(converted: SqlRow): SqlRow[] {
		return storedKeys(this.key, converted);
	}

	async convert(session: Session, stored: SqlRow[]): Promise<ConvertedPage> {
		const {
			dictionary: { table },
			columns,
			keyNames: key,
		} = this;
		const rows = stored.map((row) => row.slice(0, columns.length));
		const invalid = new Map<number, string[]>();
		const put = (index: number, at: number, value: SqlValue | undefined): void => {
			rows[index][at] = value ?? null;
			if (value === undefined) invalid.set(index, [...(invalid.get(index) ?? []), this.names[at]]);
		};
		for (const [at, form] of this.forms) {
			const name = this.names[at];
			const read = key.includes(name)
				? (value: string) => readKeyMoment(table, { name, form }, value)
				: form.read;
			stored.forEach((row, index) => row[at] !== null && put(index, at, read(String(row[at]))));
		}
		if (this.key.some(({ form }) => form)) {
			await refuseTwins(session, table, this.key, stored.map(this.picker(key)));
		}
		const routeId = ({ route }: Amount): string => JSON.stringify(route);
		for (const id of new Set(this.amounts.map(routeId))) {
			const amounts = this.amounts.filter((amount) => routeId(amount) === id);
			await this.shift(session, amounts, stored, put);
		}
		return { rows, invalid };
	}

	/** Amounts that share a currency. Zero is zero in every currency, and SAP often gives it none. */
	private async shift(
		session: Session,
		amounts: Amount[],
		stored: SqlRow[],
		put: (index: number, at: number, value: SqlValue | undefined) => void,
	): Promise<void> {
		const { route } = amounts[0];
		const due = [...stored.keys()].filter((index) =>
			amounts.some(({ at }) => counts(stored[index][at])),
		);
		const column = (name: string): SqlValue[] => {
			const at = this.names.indexOf(name);
			return due.map((index) => stored[index][at]);
		};
		const found = route ? await follow(session, route, column) : [];
		const orphans: SqlRow[] = [];
		for (const [place, index] of due.entries()) {
			const currency = String(found[place] ?? '').trim();
			if (currency === '') orphans.push(stored[index]);
			for (const { at, field } of amounts) {
				const value = stored[index][at];
				if (!counts(value)) continue;
				const shifted =
					currency && this.dictionary.currencies!.shift(String(value), field.decimals, currency);
				put(index, at, shifted || undefined);
			}
		}
		if (orphans.length > 0) await this.refuseOrphans(session, amounts, orphans);
	}

	/**
	 * A row that has since been corrected, or deleted along with its document's header, is let through
	 * without its amount. Nothing could ever supply that currency, and its table would stop for good.
	 */
	private async refuseOrphans(
		session: Session,
		amounts: Amount[],
		orphans: SqlRow[],
	): Promise<void> {
		const {
			dictionary: { table },
			keyNames: key,
		} = this;
		const { route } = amounts[0];
		const keyOf = this.picker(key);
		const inputs = route ? inputsOf(route) : [];
		const wanted = [...inputs, ...amounts.map(({ field }) => field.name)];
		const now =
			key.length > 0 && (await rowsByKey(session, table, { key, wanted }, orphans.map(keyOf)));
		const isStillSo = (row: SqlRow, current: SqlRow = []): boolean =>
			current.slice(inputs.length).some(counts) &&
			this.picker(inputs)(row).every((value, at) => value === current[at]);
		const orphan = orphans.find((row, index) => !now || isStillSo(row, now[index]));
		if (!orphan) return;
		const { name, reference } = amounts.find(({ at }) => counts(orphan[at]))!.field;
		const place = reference ? `${reference.table}.${reference.field}` : 'no field';
		const row = key.map((column, at) => `${column} = ${keyOf(orphan)[at]}`).join(', ');
		const cause = route
			? `that is empty or missing for ${row ? `the row ${row}` : 'a row'}. Correct the row, leave it or`
			: 'the columns at hand do not lead to it. Leave';
		throw new Failure(`The currency of the amount ${name} in ${fullName(table)} was not found`, {
			hint: `The dictionary points to ${place}, and ${cause} the amount out, or switch SAP Values off.`,
		});
	}

	private picker(names: string[]): (row: SqlRow) => SqlRow {
		const places = names.map((name) => this.names.indexOf(name));
		return (row) => places.map((at) => row[at]);
	}
}

const counts = (amount: SqlValue): boolean => Number(amount) !== 0;
