import { useCdc } from '../cdc/harness';

export const STAMPED = 'ID INTEGER PRIMARY KEY, V NVARCHAR(20), STAMP TIMESTAMP';

/** Triggers that follow cursor columns, with a read-only credential. */
export function useColumns() {
	const cdc = useCdc();

	async function follow(
		name,
		cursorColumns = ['STAMP'],
		{ settings, options, credential, ...rest } = {},
	) {
		const active = await cdc.start(name, {
			detectBy: 'column',
			credential: { readOnly: true, ...credential },
			settings: { cursorColumns, ...settings },
			options: { pollInterval: 0.05, ...options },
			...rest,
		});
		const upserts = () => active.events.filter(({ op }) => op === 'upsert');
		const checkpoint = () => Object.values(active.staticData?.global ?? {})[0];
		return Object.assign(active, {
			upserts,
			checkpoint,
			/** Waits for so many upserts, and gives all so far as `ID V`. */
			async got(count) {
				await active.waitFor(() => upserts().length >= count);
				return upserts().map(({ after }) => `${after.ID} ${after.V}`);
			},
			/** Waits until n8n has stored that the last event was delivered. */
			stored: () =>
				active.waitFor(
					() =>
						checkpoint()?.phase === 'changes' &&
						(active.events.length === 0 ||
							Object.values(checkpoint().delivered)[0] === active.events.at(-1).position),
				),
		});
	}

	return { ...cdc, follow };
}
