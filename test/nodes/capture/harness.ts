import { captureId, logTable, PREFIX } from '../../../core/sources/log/capture/names';
import { until } from '../../fixtures/until';
import { useCdc } from '../cdc/harness';

export { brief, never, numbered, ORDERS, replay } from '../cdc/harness';

export const INSTALLED = ['D1', 'I1', 'LOG', 'SEQ', 'U1'];

/** The CDC harness, with what it takes to damage and age a capture. */
export function useCapture() {
	const cdc = useCdc();
	const { hana } = cdc;
	const idOf = (name) => captureId({ schema: hana.schema, name });
	const log = (name) => logTable(hana.schema, idOf(name));
	const status = (name, more) => cdc.admin('status', name, more);
	return {
		...cdc,
		idOf,
		log,
		status,
		/** The message with which an Admin operation fails. */
		refusal: async (...args) => (await cdc.tryAdmin(...args)).error?.message,
		/** `object('T1', 'U1')` is that table's first update trigger. */
		object: (name, suffix) => `${PREFIX}${idOf(name)}_${suffix}`,
		logRows: async (name) => (await hana.sql(`SELECT COUNT(*) AS N FROM ${log(name)}`))[0].N,
		/** Waits until the objects are exactly these. */
		settled: (name, expected) =>
			until(async () => String(await cdc.objects(name)) === String(expected)),
		/** Subscribes, and deactivates the workflow. */
		subscribe: async (...args) => await (await cdc.start(...args)).close(),
		/** Makes the stamped rows of a log this much older. */
		age: (name, seconds) =>
			hana.sql(`UPDATE ${log(name)} SET STAMPED_AT = ADD_SECONDS(STAMPED_AT, -${seconds})`),
		/** A user who can use none of the fixture's tables, and `as`, the parameters to act as them. */
		async stranger() {
			const credential = await hana.createUser();
			return { user: credential.user, as: { credential } };
		},
		async runAll(statements, connection = hana) {
			for (const sql of statements) await connection.sql(sql);
		},
	};
}
