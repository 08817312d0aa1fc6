import type { ResultColumn, Session } from '../driver/session';
import { literal } from '../sql/identifier';
import { valueWriter } from '../values/write';
import { queryDictionary, refuseUnreadable } from './access';
import { Converter } from './converter';
import type { Field } from './fields';
import { type MomentForm, storedMoments } from './moments';
import type { TableDictionary } from './table';

/** How to compare and sort a column by the values that SAP Values shows. */
export interface Term {
	/** SQL for the column, where its bare name would not do. */
	sql?: string;
	/** The stored values that are shown as null, as a list in SQL. */
	nulls?: string;
	/** What may be stored for a typed value, SAP's usual form first. */
	stored(typed: unknown): unknown[];
}

/** S/4HANA widened the material number to 40 characters, and still pads it to the former 18. */
const MATERIAL_DIGITS = 18;

/** The terms of those of some columns that are not stored as they are shown. */
export async function readTerms(
	session: Session,
	dictionary: TableDictionary,
	columns: ResultColumn[],
): Promise<Map<string, Term>> {
	const { table, fields } = dictionary;
	const converter = new Converter(dictionary, columns, []);
	const terms = new Map<string, Term>();
	for (const { name, type } of columns) {
		const form = converter.momentForm(name);
		const amount = converter.amountSql(name);
		const field = fields.find((candidate) => candidate.name === name);
		const width = field && (await paddedWidth(session, table.schema, field, type.length ?? 0));
		if (amount) terms.set(name, { sql: amount, stored: (typed) => [typed] });
		else if (width) terms.set(name, { stored: (typed) => padded(typed, width) });
		else if (form) terms.set(name, momentTerm(form));
	}
	return terms;
}

function momentTerm(form: MomentForm): Term {
	const write = valueWriter(form.type);
	const nulls = form.initials.filter((initial) => form.read(initial) === null);
	return {
		nulls: nulls.map(literal).join(', '),
		stored(typed) {
			const value = nulls.includes(String(typed)) ? null : write(typed);
			return [value === null ? null : storedMoments(form, value)[0]];
		},
	};
}

/** The length to which SAP fills a field's numbers with zeros, or 0. */
async function paddedWidth(
	session: Session,
	schema: string,
	{ sapType, domain }: Field,
	length: number,
): Promise<number> {
	if (sapType === 'NUMC' || sapType === 'CLNT') return length;
	if (sapType !== 'CHAR') return 0;
	const { rows } =
		(await queryDictionary(
			session,
			schema,
			(from) => `SELECT CONVEXIT FROM ${from('DD01L')} WHERE DOMNAME = ? AND AS4LOCAL = 'A'`,
			[domain],
		)) ?? (await refuseUnreadable(session, schema, 'DD01L'));
	const routine = rows[0]?.[0];
	if (routine === 'MATN1') return Math.min(length, MATERIAL_DIGITS);
	return routine === 'ALPHA' ? length : 0;
}

/** The number as typed stays a candidate, since a system can be set not to pad material numbers. */
function padded(typed: unknown, width: number): unknown[] {
	const text = String(typed).trim();
	if (!/^\d+$/.test(text)) return [typed];
	return [...new Set([text.replace(/^0+/, '').padStart(width, '0'), text])];
}
