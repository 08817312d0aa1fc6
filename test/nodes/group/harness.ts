import { captureId } from '../../../core/sources/log/capture/names';
import { stampSql } from '../../../core/sources/log/capture/stamp';
import { useCdc } from '../cdc/harness';

/** The CDC harness, with what tests of transactions and documents share. */
export function useGroups() {
	const cdc = useCdc();
	return {
		...cdc,
		/** One transaction. */
		async commit(first, ...rest) {
			const connection = await cdc.transaction(first);
			for (const statement of rest) await connection.sql(statement);
			await connection.commit();
			await connection.close();
		},
		/** Stamps a log as another workflow would, but so few rows that transactions are cut. */
		stamp(name, rows = 2) {
			const { schema } = cdc.hana;
			const sql = stampSql(schema, captureId({ schema, name }));
			return cdc.sql(sql.replace(/:v_first \+ \d+/, `:v_first + ${rows}`));
		},
	};
}

export const succeeded = ({ runs }) =>
	runs.filter(({ status }) => status === 'success').map(({ events }) => events);
