import { momentFormOf, storedMoments } from '../../../core/dictionary/moments';

const FORMS = {
	DATS: momentFormOf({ sapType: 'DATS' }, { name: 'NVARCHAR' }),
	TIMS: momentFormOf({ sapType: 'TIMS' }, { name: 'NVARCHAR' }),
	stamp: momentFormOf({ sapType: 'DEC', domain: 'TZNTSTMPS' }, { name: 'DECIMAL' }),
};

test.each([
	['DATS', '20240229', '2024-02-29'],
	['DATS', '00010101', '0001-01-01'],
	['DATS', '99991231', '9999-12-31'],
	['DATS', '        ', null],
	['TIMS', '235959', '23:59:59'],
	['TIMS', '000000', '00:00:00'],
	['stamp', '10101000000', '0001-01-01 00:00:00'],
	['stamp', '2.026E+13', undefined],
	['stamp', '20260302101112.5000000', '2026-03-02 10:11:12.5'],
	...['21000229', '20261301', '00000101', '2026', '1.3.2026'].map((text) => [
		'DATS',
		text,
		undefined,
	]),
	...['240001', '126000', '1200'].map((text) => ['TIMS', text, undefined]),
	...['-20260302101112', '20260302241112', '120260302101112'].map((text) => [
		'stamp',
		text,
		undefined,
	]),
])('%s %p is %p, and leads back to what is stored', (kind, stored, expected) => {
	expect(FORMS[kind].read(stored)).toBe(expected);
	if (expected === undefined) return;
	expect(storedMoments(FORMS[kind], expected).map(Number)).toContain(Number(stored));
});

test('a column that HANA holds as a date, or a decimal of another domain, is left alone', () => {
	expect(momentFormOf({ sapType: 'DATS' }, { name: 'DATE' })).toBeUndefined();
	expect(momentFormOf({ sapType: 'DEC', domain: 'DEC15' }, { name: 'DECIMAL' })).toBeUndefined();
});
