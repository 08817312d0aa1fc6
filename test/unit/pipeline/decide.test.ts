import { decide } from '../../../core/pipeline/decide';

const POLICIES = {
	mirror: { runMode: 'fullThenChanges', onGap: 'reload' },
	changes: { runMode: 'changesOnly', onGap: 'carryOn' },
	repeated: { runMode: 'fullEveryRun', onGap: 'reload' },
	strict: { runMode: 'fullThenChanges', onGap: 'stop' },
	lenient: { runMode: 'fullThenChanges', onGap: 'carryOn' },
	reloading: { runMode: 'changesOnly', onGap: 'reload' },
};
const copying = { phase: 'snapshot' };
const purged = { loss: 'purged', overrun: true };
const edited = { selection: 'other' };

/** A decision in words. `report` is a failed execution, and `log` a line in the log. */
function words({ action, copy, drain, setback, notice }) {
	const heard = notice && (notice.gap ? 'report' : 'log');
	return [drain && 'drain', action, copy && 'copying', setback && 'setback', heard]
		.filter(Boolean)
		.join(' ');
}

test.each([
	['mirror', undefined, {}, 'restart copying'],
	['changes', undefined, {}, 'restart'],
	['mirror', { phase: 'copyStart' }, {}, 'copy'],
	['changes', { phase: 'copyEnd' }, {}, 'copy'],
	['mirror', {}, {}, 'follow'],
	['repeated', {}, {}, 'restart copying'],
	['mirror', copying, { interrupted: true }, 'restart copying'],
	['mirror', { phase: 'stopped' }, { gap: 'x', ...purged, ...edited }, 'rest'],

	['mirror', {}, { schemaChange: 'x' }, 'drain restart copying log'],
	['mirror', {}, { gap: 'x' }, 'drain restart copying report'],
	['changes', {}, { schemaChange: 'x' }, 'carryOn log'],
	['changes', {}, { gap: 'x' }, 'carryOn report'],
	['lenient', {}, { gap: 'x' }, 'carryOn report'],
	['lenient', copying, { schemaChange: 'x' }, 'restart copying log'],
	['strict', {}, { schemaChange: 'x' }, 'drain stop'],
	['strict', copying, { gap: 'x' }, 'stop'],

	['mirror', {}, { loss: 'restored', gap: 'x' }, 'restart copying report'],
	['changes', {}, { loss: 'restored' }, 'restart report'],
	['changes', { setbacks: 1 }, { loss: 'restored' }, 'restart report'],
	['changes', copying, { loss: 'restored' }, 'restart copying report'],
	['strict', {}, { loss: 'restored' }, 'stop'],
	['mirror', {}, purged, 'restart copying setback report'],
	['mirror', { setbacks: 1 }, purged, 'stop'],

	['mirror', {}, { copyRequest: 'x' }, 'restart copying setback log'],
	['lenient', {}, { copyRequest: 'x' }, 'restart copying setback log'],
	['reloading', {}, { copyRequest: 'x' }, 'restart copying setback log'],
	['mirror', { setbacks: 2 }, { copyRequest: 'x' }, 'restart copying setback log'],
	['mirror', { setbacks: 3 }, { copyRequest: 'x' }, 'stop'],
	['mirror', {}, { copyRequest: 'x', gap: 'x' }, 'restart copying setback report'],
	['changes', {}, { copyRequest: 'x' }, 'stop'],
	['strict', {}, { copyRequest: 'x' }, 'stop'],

	['mirror', {}, edited, 'drain restart copying log'],
	['strict', {}, edited, 'drain restart copying log'],
	['mirror', { selection: null }, edited, 'carryOn'],
	['changes', {}, edited, 'carryOn'],
	['changes', copying, edited, 'restart copying log'],
	['changes', {}, { ...edited, cursorFitsOneSelection: true }, 'restart report'],
	['mirror', {}, { ...edited, gap: 'x' }, 'drain restart copying report'],
])('%s at %j that sees %j: %s', (policy, state, seen, expected) => {
	const checkpoint = state && { phase: 'changes', selection: 'same', setbacks: 0, ...state };
	expect(
		words(decide(checkpoint, { name: 'S.T', selection: 'same', ...seen }, POLICIES[policy])),
	).toBe(expected);
});

test('a loss does not hide what the capture counted meanwhile', () => {
	const seen = { name: 'S.T', selection: '', loss: 'restored', gap: 'truncated' };
	const { notice } = decide({ phase: 'changes', setbacks: 0 }, seen, POLICIES.mirror);
	expect(notice.text).toBe(
		'Gap in the changes of S.T, some may have been missed: restored; truncated',
	);
});
