/** A small ERP with invented data: SAP's table and field names, a few columns each, and two clients. */
import { type AbapTable, createTable, DICTIONARY, type Element, insert, textRows } from './abap';

export const ELEMENTS: Record<string, Element> = {
	MANDT: ['CLNT 3', ['Client', 'Mandant']],
	BUKRS: ['CHAR 4', ['Company code', 'Buchungskreis']],
	BUTXT: ['CHAR 25', ['Company name', 'Name der Firma']],
	WAERS: ['CUKY 5', ['Currency', 'Währung']],
	BWKEY: ['CHAR 4', ['Valuation area', 'Bewertungskreis']],
	MATNR: ['CHAR 40', ['Material number', 'Materialnummer']],
	MTART: ['CHAR 4', ['Material type', 'Materialart']],
	MEINS: ['UNIT 3', ['Unit of measure', 'Mengeneinheit']],
	STPRS: ['CURR 11,2', ['Standard price', 'Standardpreis']],
	VBELN: ['CHAR 10', ['Sales document', 'Verkaufsbeleg']],
	POSNR: ['NUMC 6', ['Item', 'Position']],
	KUNNR: ['CHAR 10', ['Customer', 'Kunde']],
	ERDAT: ['DATS 8', ['Created on', 'Angelegt am'], 'DATUM'],
	AEDAT: ['DATS 8', ['Changed on', 'Geändert am'], 'DATUM'],
	ERZET: ['TIMS 6', ['Created at', 'Angelegt um'], 'UZEIT'],
	TIMESTAMPL: ['DEC 21,7', ['Time of the last change'], 'TZNTSTMPL'],
	NETWR: ['CURR 15,2', ['Net value', 'Nettowert']],
	KWMENG: ['QUAN 15,3', ['Order quantity', 'Auftragsmenge']],
	BELNR: ['CHAR 10', ['Accounting document', 'Buchhaltungsbeleg']],
	GJAHR: ['NUMC 4', ['Fiscal year', 'Geschäftsjahr']],
	BUZEI: ['NUMC 3', ['Line', 'Buchungszeile']],
	BUDAT: ['DATS 8', ['Posting date', 'Buchungsdatum'], 'DATUM'],
	WRBTR: ['CURR 23,2', ['Amount in document currency', 'Betrag in Belegwährung']],
	DMBTR: ['CURR 23,2', ['Amount in company currency', 'Betrag in Hauswährung']],
};

const material = (number: number): string => String(number).padStart(18, '0');

const TABLES: Record<string, AbapTable> = {
	T001: {
		texts: ['Company codes', 'Buchungskreise'],
		key: 'MANDT BUKRS',
		fields: 'BUTXT WAERS',
		rows: [
			['100', '1000', 'Nordwind Tools GmbH', 'EUR'],
			['100', '5000', 'Nordwind Tools KK', 'JPY'],
			['200', '5000', 'Test company', 'EUR'],
		],
	},
	T001K: {
		texts: ['Valuation areas', 'Bewertungskreise'],
		key: 'MANDT BWKEY',
		fields: 'BUKRS',
		rows: [
			['100', '1010', '1000'],
			['100', '5010', '5000'],
		],
	},
	MARA: {
		texts: ['General material data', 'Allgemeine Materialdaten'],
		key: 'MANDT MATNR',
		fields: 'ERSDA:ERDAT MTART MEINS',
		rows: [
			['100', material(42), '20240115', 'FERT', 'ST'],
			['100', 'PUMP-7', '20250630', 'HAWA', 'ST'],
		],
	},
	MBEW: {
		texts: ['Material valuation', 'Materialbewertung'],
		key: 'MANDT MATNR BWKEY',
		fields: 'STPRS>T001.WAERS',
		rows: [
			['100', material(42), '1010', 31.5],
			['100', material(42), '5010', 52],
		],
	},
	VBAK: {
		texts: ['Sales document header', 'Verkaufsbeleg: Kopf'],
		key: 'MANDT VBELN',
		fields: 'ERDAT ERZET AEDAT KUNNR NETWR>VBAK.WAERK WAERK:WAERS UPD_TMSTMP:TIMESTAMPL',
		// prettier-ignore
		rows: [
			['100', '0000004711', '20260301', '091500', '20260302', '0000001000', 1250.5, 'EUR', '20260302101112.1234567'],
			['100', '0000004712', '20260302', '240000', '00000000', '0000002000', 10, 'JPY', '0'],
			['100', '0000004713', '20260303', '000000', '20260231', '0000003000', 123.45, 'KWD', '0'],
			['200', '0000004711', '20260304', '120000', '00000000', '0000009999', 1, 'EUR', '0'],
		],
	},
	VBAP: {
		texts: ['Sales document item', 'Verkaufsbeleg: Position'],
		key: 'MANDT VBELN POSNR',
		fields: 'MATNR KWMENG>VBAP.VRKME VRKME:MEINS NETWR>VBAP.WAERK WAERK:WAERS',
		rows: [
			['100', '0000004711', '000010', material(42), 25, 'ST', 1250.5, 'EUR'],
			['100', '0000004712', '000010', 'PUMP-7', 1, 'ST', 10, 'JPY'],
			['100', '0000004713', '000010', material(42), 1, 'ST', 123.45, 'KWD'],
		],
	},
	BKPF: {
		texts: ['Accounting document header', 'Belegkopf für Buchhaltung'],
		key: 'MANDT BUKRS BELNR GJAHR',
		fields: 'BUDAT WAERS',
		rows: [
			['100', '1000', '0100000001', '2026', '20260302', 'JPY'],
			['100', '5000', '0100000001', '2026', '20260303', 'EUR'],
		],
	},
	BSEG: {
		texts: ['Accounting document line', 'Belegsegment Buchhaltung'],
		key: 'MANDT BUKRS BELNR GJAHR BUZEI',
		fields: 'WRBTR>BKPF.WAERS DMBTR>T001.WAERS',
		rows: [
			['100', '1000', '0100000001', '2026', '001', 10, 6.1],
			['100', '5000', '0100000001', '2026', '001', 100, 164],
		],
	},
};

/** Creates and fills it in the current schema. */
export const ERP_STATEMENTS = [
	...DICTIONARY,
	...insert('TCURX', Object.entries({ JPY: 0, KRW: 0, KWD: 3 })),
	...insert('DD01L', [
		['MATNR', 'A', 'MATN1'],
		...['VBELN', 'KUNNR', 'BELNR'].map((domain) => [domain, 'A', 'ALPHA']),
	]),
	...insert(
		'DD04T',
		Object.entries(ELEMENTS).flatMap(([name, [, texts]]) => textRows(name, texts)),
	),
	...Object.entries(TABLES).flatMap(([name, table]) => createTable(name, table, ELEMENTS)),
];
