import { formOf, timesIn } from '../../fixtures/form';

const cdcForm = (parameters) => formOf('sapHanaCdcTrigger', parameters);

test.each([
	['changesOnly', 'triggers', 1],
	['changesOnly', 'keyTriggers', 1],
	['changesOnly', 'column', 0],
	['fullThenChanges', 'triggers', 1],
	['fullThenChanges', 'column', 1],
	['fullEveryRun', 'column', 1],
])('%s by %s has the settings for a copy %i times', (runMode, detectBy, times) => {
	const options = { copyConcurrency: 2, maxRowsPerSecond: 50 };
	const entry = { partitions: 'A = 1', keyRanges: 8 };
	const form = cdcForm({ runMode, detectBy, options, tableSettings: { values: [entry] } });
	const kept = { ...form.parameters.options, ...form.parameters.tableSettings.values[0] };
	for (const [name, value] of Object.entries({ ...options, ...entry })) {
		expect(timesIn([...form.options, ...form.settings], name)).toBe(times);
		expect(kept[name]).toBe(times ? value : undefined);
	}
});

test.each([
	['fullThenChanges', 1],
	['fullEveryRun', 0],
])('%s has Only When These Columns Change %i times', (runMode, times) => {
	expect(timesIn(cdcForm({ runMode }).settings, 'changedColumns')).toBe(times);
});

test.each([
	['rows', 1],
	['transactions', 1],
	['documents', 0],
])('delivering %s has Check Interval %i times', (deliver, times) => {
	expect(timesIn(cdcForm({ deliver }).options, 'checkInterval')).toBe(times);
});

test.each(['sapHanaCdcTrigger', 'sapOdpTrigger'])('%s skips only if it waits for runs', (type) => {
	expect(formOf(type, {}).options).toContain('skipAfterFailures');
	expect(formOf(type, { options: { waitForRuns: false } }).options).not.toContain(
		'skipAfterFailures',
	);
});
