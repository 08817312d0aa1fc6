import fc from 'fast-check';

import { netChanges } from '../../../core/replicate/net';
import { parseEvent } from '../../../core/pipeline/parse';
import { holds, widens } from '../../../core/replicate/sql/capacity';
import { escapeKey, unescapeKey } from '../../../core/replicate/sql/text';
import { parseType } from '../../../core/sql/type';
import { eventsOf } from '../../fixtures/changeEvents';

const t = eventsOf('S', 'T', { key: ['A', 'B'] });

test('net changes have the effect of the events that they come from', () => {
	const values = fc.record(
		{ A: fc.constantFrom('a', 'a,b', 1), B: fc.constantFrom('b', '1'), X: fc.nat(), Y: fc.nat() },
		{ requiredKeys: ['A', 'B'] },
	);
	const events = fc.array(
		fc.tuple(fc.constantFrom(t.insert, t.update, t.delete), values).map(([make, row]) => make(row)),
	);
	const id = (key) => JSON.stringify([key.A, key.B]);
	const play = (table, list) => {
		for (const { op, key, after } of list) {
			if (op === 'delete') table.delete(id(key));
			else table.set(id(key), { ...table.get(id(key)), ...after });
		}
		return table;
	};
	const property = fc.property(events, events, (history, page) => {
		const table = play(new Map(), history);
		for (const { key, row, state } of netChanges(page, ['A', 'B'])) {
			if (state !== 'written') table.delete(id(key));
			if (state !== 'deleted') table.set(id(key), { ...table.get(id(key)), ...row });
		}
		expect(table).toEqual(play(new Map(), [...history, ...page]));
	});
	fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
	[{ op: 'merge' }, /"op" is not one of/],
	[{ table: '' }, /no "table"/],
	[{ source: undefined }, /no "source"/],
	[{ position: 12 }, /"position"/],
	[{ previous: undefined }, /"previous"/],
	[{ partitionEnds: ['1'] }, /"partitionEnds"/],
	[{ description: undefined }, /no "description"/],
	[{ changes: [] }, /is a document/],
	[{ op: 'copyEnd' }, /do not belong together/],
	[{ after: [] }, /no row in "after"/],
	[{ timestamp: 'soon' }, /"timestamp"/],
])('an event with %j is refused by its item number', (change, message) => {
	const parse = () => parseEvent({ ...t.insert({ A: 1, B: 2 }), ...change }, 4);
	expect(parse).toThrow(/^Item 4 /);
	expect(parse).toThrow(message);
});

test('any key text is escaped reversibly, storably and without growing', () => {
	const unit = fc.constantFrom(
		'a',
		'\n',
		'\0',
		'\uFFFD',
		'\uD83D',
		'\uDE00',
		'\u{10F03D}',
		'\u{10F800}',
		'\u{10F801}',
	);
	const property = fc.property(fc.string({ unit }), (text) => {
		const escaped = escapeKey(text);
		expect(unescapeKey(escaped)).toBe(text);
		expect(escaped).not.toMatch(/[\0\p{Surrogate}]/u);
		expect([...escaped].length).toBeLessThanOrEqual(text.length);
	});
	fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
	['INTEGER', 'DECIMAL(9,0)', true],
	['INTEGER', 'DECIMAL(10,0)', false],
	['DECIMAL(10,0)', 'INTEGER', true],
	['DECIMAL(9,0)', 'INTEGER', false],
	['DECIMAL(15,4)', 'DECIMAL(15,2)', false],
	['DECIMAL(17,4)', 'DECIMAL(15,2)', true],
	['DECIMAL(38,10)', 'DECIMAL', false],
	['DOUBLE', 'BIGINT', false],
	['REAL', 'DOUBLE', false],
	['NVARCHAR(5000)', 'NCLOB', false],
	['NCLOB', 'BLOB', false],
	['SECONDDATE', 'TIMESTAMP', false],
	['DATE', 'SECONDDATE', false],
	['TIMESTAMP', 'DATE', true],
	['INTEGER', 'NVARCHAR(1)', false],
	['BOOLEAN', 'TIME', false],
	['NVARCHAR(8)', 'DATE', false],
	['NVARCHAR(10)', 'DATE', true],
])('%s holds %s: %s', (column, value, expected) => {
	expect(holds(parseType(column), parseType(value))).toBe(expected);
});

test.each([
	['INTEGER', 'BIGINT', true],
	['INTEGER', 'DOUBLE', true],
	['INTEGER', 'NVARCHAR(20)', true],
	['DATE', 'TIMESTAMP', true],
	['BIGINT', 'DOUBLE', false],
	['DOUBLE', 'DECIMAL', false],
	['DECIMAL(5,2)', 'NVARCHAR(20)', false],
	['TIMESTAMP', 'NVARCHAR(30)', false],
])('%s widens to %s: %s', (from, to, expected) => {
	expect(widens(parseType(from), parseType(to))).toBe(expected);
});
