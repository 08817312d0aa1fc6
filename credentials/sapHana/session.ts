import type { INodeProperties } from 'n8n-workflow';

import { choice, shownWhen, text, toggle } from './field';
import { numberField } from './numbers';

/** Each with SAP's key for it. */
const LANGUAGES =
	`Arabic A, Chinese 1, Czech C, Danish K, Dutch N, English E, Finnish U, French F, German D,
	Greek G, Hebrew B, Hungarian H, Italian I, Japanese J, Korean 3, Norwegian O, Polish L, Portuguese P,
	Romanian 4, Russian R, Slovak Q, Spanish S, Swedish V, Thai 2, Turkish T, Ukrainian 8`
		.split(/,\s+/)
		.map((entry) => ({ name: entry.slice(0, -2), value: entry.slice(-1) }));

export const serverFields: INodeProperties[] = [
	text('Host', 'host', {
		required: true,
		placeholder: 'hana.example.com',
		description: 'A name or IP address. A port pasted with it (host:port) replaces Port.',
	}),
	numberField(
		'port',
		'With nn the instance number: 3nn15 for the first tenant, 3nn41 and up for later ones, 3nn13 for the system database. HANA Express: 39041 for the tenant, 39013 for the system database. SAP HANA Cloud: 443.',
	),
].map((field) => ({ ...field, displayOptions: { hide: { authentication: ['serviceKey'] } } }));

export const sessionFields: INodeProperties[] = [
	text('Default Schema', 'schema', {
		description: "Where names without a schema are looked up. Empty means the user's own.",
	}),
	text('Tenant Database', 'database', {
		placeholder: 'HXE',
		description: "Only with the system database's port, which then says where this tenant listens",
	}),
	text('SAP Client', 'sapClient', {
		placeholder: '100',
		description: 'The ABAP client (MANDT). Sent as the session variables CLIENT and CDS_CLIENT.',
	}),
	text('Label Language', 'labelLanguage', {
		type: 'options',
		options: LANGUAGES,
		default: 'E',
		description: "For the ABAP dictionary's table and column labels. English fills the gaps.",
	}),
	toggle(
		'Read Only',
		'readOnly',
		'Whether HANA refuses every change in these sessions. Execute, Write and the set-up of change capture then do not run.',
	),
];

export const tuningFields: INodeProperties[] = [
	choice(
		'Driver',
		'driver',
		{ hdb: 'hdb (Built In)', hanaClient: '@sap/hana-client (Native)' },
		{ description: "The native driver is installed separately, under SAP's own licence" },
	),
	numberField(
		'connectTimeout',
		'For each attempt, including TLS and sign-in. Also the longest wait for a free connection.',
	),
	numberField('retries', 'A refused sign-in or certificate is never tried again'),
	toggle(
		'Advanced Settings',
		'advanced',
		'Whether to change how connections are pooled, retried and labelled. When off, the defaults apply.',
	),
	...shownWhen(
		{ advanced: [true] },
		toggle(
			'Stay on Configured Host',
			'stayOnHost',
			'Whether to ignore the host names that HANA redirects to, which may be unreachable behind NAT or Docker',
		),
		numberField('retryDelay', 'The wait before the first retry'),
		numberField('retryMultiplier', 'Each wait is this many times the one before'),
		numberField('maxOpen', "In each n8n process. Triggers' own connections come on top."),
		numberField('maxIdle', 'How many are kept for reuse'),
		numberField('maxLifetime', 'An older connection is closed once it is idle. 0 means no limit.'),
		numberField('maxIdleTime', 'A connection unused for this long is closed. 0 means no limit.'),
		text('Application Name', 'applicationName', {
			default: 'n8n',
			description: 'Shown in M_SESSION_CONTEXT, and usable for workload classes',
		}),
		text('Labels', 'labels', {
			typeOptions: { rows: 3 },
			placeholder: 'TEAM=finance',
			description: 'Up to 10 lines of NAME=value, sent as client info',
		}),
		toggle(
			'Include System Objects',
			'includeSystemObjects',
			"Whether the schema and table lists show HANA's own, such as SYS",
		),
	),
];
