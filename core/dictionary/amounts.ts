import Decimal from 'decimal.js';

import type { Session, SqlType } from '../driver/session';
import { literal } from '../sql/identifier';
import { queryDictionary, refuseUnreadable } from './access';

const USUAL_DECIMALS = 2;
/** The most that SAP delivers a currency with. Fixed, so that a new currency changes no type. */
const MOST_DECIMALS = 5;
const MAX_PRECISION = 38;

/** SAP stores an amount as a count of its currency's smallest unit, whatever the column's scale. */
export class Currencies {
	private constructor(private readonly decimals: Map<string, number>) {}

	static async read(session: Session, schema: string): Promise<Currencies> {
		const { rows } =
			(await queryDictionary(
				session,
				schema,
				(from) => `SELECT CURRKEY, CURRDEC FROM ${from('TCURX')} ORDER BY CURRKEY`,
			)) ?? (await refuseUnreadable(session, schema, 'TCURX'));
		return new Currencies(new Map(rows.map(([key, count]) => [String(key).trim(), Number(count)])));
	}

	/** Holds the column's amounts in every currency. */
	typeFor({ length = MAX_PRECISION }: SqlType): SqlType {
		const scale = Math.max(MOST_DECIMALS, ...this.decimals.values());
		return length + scale > MAX_PRECISION
			? { name: 'DECIMAL' }
			: { name: 'DECIMAL', length: length + scale, scale };
	}

	shift(stored: string, scale: number, currency: string): string {
		const places = scale - (this.decimals.get(currency) ?? USUAL_DECIMALS);
		// Arithmetic would round to Decimal's precision, which parsing does not.
		return places === 0
			? stored
			: new Decimal(`${new Decimal(stored).toFixed()}e${places}`).toFixed();
	}

	/** The same as SQL. It is NULL where the amount is not zero and has no currency. */
	shiftSql(stored: string, scale: number, currency: string): string {
		const factor = (decimals: number): string => new Decimal(`1e${scale - decimals}`).toFixed();
		const cases = [...this.decimals].map(
			([key, count]) => `WHEN ${literal(key)} THEN ${factor(count)}`,
		);
		const known = `CASE COALESCE(TRIM(${currency}), '') WHEN '' THEN NULL ${cases.join(' ')} ELSE ${factor(USUAL_DECIMALS)} END`;
		return `CASE WHEN ${stored} = 0 THEN 0 ELSE ${stored} * ${known} END`;
	}
}
