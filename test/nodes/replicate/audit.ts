import { runNode } from '../../fixtures/engine';
import { startRelay } from '../../fixtures/network';
import { COLUMNS, useRig } from './rig';

/** A rig for Compare and Repair, whose tables exist in the source. */
export function useAudit(hana, kind) {
	const rig = useRig(hana, kind);

	const run =
		(operation) =>
		async (t, { options = {}, ...parameters } = {}, more = {}) =>
			await rig.apply(
				[{ table: t.name }],
				{ operation, ...parameters, options: { recheckAfter: 0, ...options } },
				more,
			);

	async function read(sql) {
		const credentials = { sapHanaApi: hana.credential };
		return (await runNode({ type: 'sapHanaQuery', parameters: { sql }, credentials })).items;
	}

	return Object.assign(rig, {
		compare: run('compare'),
		repair: run('repair'),

		/** Fills a new source table by SQL, and copies what Query reads there under the `origin`. */
		async mirrored(tuples, { columns = COLUMNS, key = ['ID'], origin = {}, parameters = {} } = {}) {
			const t = await rig.table(columns, key);
			t.alter({ origin });
			for (const tuple of tuples) await hana.sql(`INSERT INTO ${t.name} VALUES (${tuple})`);
			const rows = await read(`SELECT * FROM ${t.name} WHERE ${origin.condition ?? '1 = 1'}`);
			await rig.applyAll(t.copy(rows), parameters);
			return t;
		},

		/** A source table of many rows. `values` is SQL over their number N, from 1. */
		async filled(rows, columns, values, key?) {
			const t = await rig.table(columns, key);
			await hana.sql(`INSERT INTO ${t.name} SELECT ${values}
				FROM (SELECT ELEMENT_NUMBER AS N FROM SERIES_GENERATE_INTEGER(1, 0, ${rows}))`);
			return t;
		},

		/** Runs `work` with credentials that lead through relays, and counts the bytes of the replies. */
		async metered(work) {
			const bytes = { source: 0, target: 0 };
			const relays = {
				source: await startRelay(hana.credential),
				target: await startRelay(rig.target.credential),
			};
			const more = {};
			for (const [side, relay] of Object.entries(relays)) {
				relay.amend = (reply) => ((bytes[side] += reply.length), reply);
				more[side] = { host: relay.host, port: relay.port };
			}
			try {
				return { result: await work(more, relays), ...bytes, requests: relays.source.requests };
			} finally {
				for (const relay of Object.values(relays)) await relay.close();
			}
		},
	});
}

export const THREE_ROWS = ["1, 'a', 1", "2, 'b', 2", "3, 'c', 3"];

export const isRowRead = ({ message, sql }) =>
	message === 'execute' && sql.startsWith('SELECT "ID","NAME"');

/** Resolves when whole rows are read for the nth time. The reply is held back until `resume`. */
export const rowRead = (relay, nth) =>
	new Promise((resolve) => {
		const see = relay.see.bind(relay);
		relay.see = (request) => {
			if (isRowRead(request) && --nth === 0) resolve(relay.stall());
			return see(request);
		};
	});
