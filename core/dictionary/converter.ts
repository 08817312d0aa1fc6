import { fullName, type Table, type TableName } from '../catalog/table';
import type { ResultColumn, Session, SqlRow, SqlValue } from '../driver/session';
import { Failure, InputError } from '../errors';
import { quote } from '../sql/identifier';
import { familyOf } from '../values/family';
import { Currencies } from './amounts';
import { type Field, requireFields } from './fields';
import { type KeyColumn, readKeyMoment, refuseTwins, storedKeys } from './keys';
import { type MomentForm, momentFormOf } from './moments';
import { follow, inputsOf, type Route, routeFinder, routeSql } from './route';
import { rowsByKey, tupleId } from './rows';

export interface Request {
	table: TableName & Partial<Pick<Table, 'kind'>>;
	/** The columns to convert, under the table's names and with their stored types. */
	columns: ResultColumn[];
	/** What identifies a row. Empty when nothing does. */
	key: string[];
	/** The table's fields, if they have been read already. */
	fields?: Field[];
	/** Another way to a currency than the one that the dictionary leads to. */
	reroute?(amount: Field, found: Route | undefined): Route | undefined;
}

export interface ConvertedPage {
	/** Without the extra columns. */
	rows: SqlRow[];
	/** By row index, the columns whose value could not be converted and became null. */
	invalid: Map<number, string[]>;
}

interface Amount {
	at: number;
	field: Field;
	route?: Route;
}

/** SAP Values for one table. It reads the dictionary when it is opened, and holds no session. */
export class Converter {
	/** The requested columns, with the types that they have once converted. */
	readonly columns: ResultColumn[];
	/** Further columns of the table that each row must hold, after the requested ones. */
	readonly extra: string[];
	private readonly names: string[];
	private readonly key: KeyColumn[];

	static async open(session: Session, request: Request): Promise<Converter> {
		const { table, columns, reroute = (_, found) => found } = request;
		const fields = request.fields ?? (await requireFields(session, table));
		if (fields.length === 0 && table.kind === 'view') {
			throw new InputError(
				`The view ${fullName(table)} is not in the ABAP dictionary, so SAP Values cannot convert it`,
				'Read the tables behind it, or switch SAP Values off.',
			);
		}
		const routeTo = routeFinder(session, table, fields);
		const forms = new Map<number, MomentForm>();
		const amounts: Amount[] = [];
		for (const [at, { name, type }] of columns.entries()) {
			const field = fields.find((candidate) => candidate.name === name);
			const form = field && momentFormOf(field, type);
			if (form) forms.set(at, form);
			if (field?.sapType !== 'CURR' || familyOf(type) !== 'decimal') continue;
			if (request.key.includes(name)) {
				throw new InputError(
					`The amount ${name} is part of the key of ${fullName(table)}, so shifting it could merge two rows`,
					'Choose other key columns, or switch SAP Values off.',
				);
			}
			amounts.push({ at, field, route: reroute(field, await routeTo(field.reference)) });
		}
		const currencies =
			amounts.length > 0 ? await Currencies.read(session, table.schema) : undefined;
		return new Converter(request, forms, amounts, currencies);
	}

	private constructor(
		private readonly request: Request,
		private readonly forms: Map<number, MomentForm>,
		private readonly amounts: Amount[],
		private readonly currencies?: Currencies,
	) {
		const { columns, key } = request;
		this.columns = columns.map(({ name, type }, at) => ({
			name,
			type: this.amountAt(at) ? currencies!.typeFor(type) : (forms.get(at)?.type ?? type),
		}));
		const requested = columns.map(({ name }) => name);
		const inputs = amounts.flatMap(({ route }) => (route ? inputsOf(route) : []));
		this.extra = [...new Set([...key, ...inputs])].filter((name) => !requested.includes(name));
		this.names = [...requested, ...this.extra];
		this.key = key.map((name) => ({ name, form: forms.get(requested.indexOf(name)) }));
	}

	/** How a requested column holds a date or time. Undefined for any other column. */
	momentForm(column: string): MomentForm | undefined {
		return this.forms.get(this.names.indexOf(column));
	}

	/** A requested column's shifted amount, for a statement that reads the table without an alias. */
	amountSql(column: string): string | undefined {
		const amount = this.amountAt(this.names.indexOf(column));
		if (!amount) return undefined;
		const currency = amount.route ? routeSql(amount.route, this.request.table) : "''";
		return this.currencies!.shiftSql(quote(column), amount.field.decimals, currency);
	}

	/** Every stored key that a converted key can stand for. At most one of them exists. */
	storedKeys(converted: SqlRow): SqlRow[] {
		return storedKeys(this.key, converted);
	}

	async convert(session: Session, stored: SqlRow[]): Promise<ConvertedPage> {
		const { table, columns, key } = this.request;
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
				const shifted = currency && this.currencies!.shift(String(value), field.decimals, currency);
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
		const { table, key } = this.request;
		const { route } = amounts[0];
		const keyOf = this.picker(key);
		const wanted = [...amounts.map(({ field }) => field.name), ...(route ? inputsOf(route) : [])];
		const valuesOf = this.picker(wanted);
		const now =
			key.length > 0 && (await rowsByKey(session, table, { key, wanted }, orphans.map(keyOf)));
		const orphan = orphans.find(
			(row) => !now || tupleId(now.get(tupleId(keyOf(row))) ?? []) === tupleId(valuesOf(row)),
		);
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

	private amountAt(index: number): Amount | undefined {
		return this.amounts.find(({ at }) => at === index);
	}

	private picker(names: string[]): (row: SqlRow) => SqlRow {
		const places = names.map((name) => this.names.indexOf(name));
		return (row) => places.map((at) => row[at]);
	}
}

const counts = (amount: SqlValue): boolean => Number(amount) !== 0;
