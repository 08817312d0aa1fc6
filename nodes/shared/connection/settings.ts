import type { ConnectionSettings } from '../../../core/driver/settings';
import { QUIET_MS } from '../../../core/driver/silence';
import { InputError } from '../../../core/errors';
import { parseAddress } from './address';
import type { Form } from './form';
import { parseProxy, parseTls } from './network';
import { parseServiceKey } from './serviceKey';
import { METHODS, parseSignIn } from './signIn';

const MAX_LABELS = 10;
const LABEL = /^([a-z][\w.-]{0,63})\s*[=:]\s*(.{1,256})$/i;
const SET_BY_FIELDS = ['APPLICATION', 'CLIENT', 'CDS_CLIENT'];

export function parseSettings(form: Form): ConnectionSettings {
	const method = form.choice('authentication', ...METHODS);
	const key =
		method === 'serviceKey'
			? parseServiceKey(form.required('serviceKey', 'Service Key'))
			: undefined;
	const server = key ?? form;
	const address = parseAddress(server.required('host', 'Host'), server.number('port'), 'Host');
	const sapClient = parseSapClient(form.text('sapClient'));
	return {
		...address,
		driver: form.choice('driver', 'hdb', 'hanaClient'),
		signIn: parseSignIn(method, server),
		tenant: form.text('database')?.toUpperCase(),
		schema: form.text('schema') ?? key?.text('schema'),
		stayOnHost: form.flag('stayOnHost'),
		tls: parseTls(form, address, key),
		proxy: parseProxy(form),
		connectTimeoutMs: form.milliseconds('connectTimeout'),
		quietMs: QUIET_MS,
		retry: {
			retries: form.number('retries'),
			delayMs: form.milliseconds('retryDelay'),
			multiplier: form.number('retryMultiplier'),
		},
		pool: {
			maxOpen: form.number('maxOpen'),
			maxIdle: form.number('maxIdle'),
			lifetimeMs: form.milliseconds('maxLifetime'),
			idleMs: form.milliseconds('maxIdleTime'),
		},
		variables: parseVariables(form, sapClient),
		session: {
			readOnly: form.flag('readOnly'),
			includeSystemObjects: form.flag('includeSystemObjects'),
			sapClient,
			labelLanguage: form.text('labelLanguage') ?? 'E',
		},
	};
}

function parseSapClient(typed?: string): string | undefined {
	if (typed === undefined || /^\d{1,3}$/.test(typed)) return typed?.padStart(3, '0');
	throw new InputError(
		`The credential's SAP Client must be three digits, not "${typed}"`,
		'Enter the client (MANDT), such as 100, or leave it empty.',
	);
}

function parseVariables(form: Form, sapClient?: string): [string, string][] {
	const variables = new Map([['APPLICATION', form.text('applicationName') ?? 'n8n']]);
	if (sapClient) variables.set('CLIENT', sapClient).set('CDS_CLIENT', sapClient);
	const lines = form.secret('labels').split(/[\r\n]+/);
	const labels = lines.map((line) => line.trim()).filter(Boolean);
	if (labels.length > MAX_LABELS) {
		throw new InputError(
			`The credential has ${labels.length} labels, and at most ${MAX_LABELS} are allowed`,
		);
	}
	for (const label of labels) variables.set(...parseLabel(label));
	return [...variables];
}

function parseLabel(line: string): [string, string] {
	const [, name, value] = LABEL.exec(line) ?? [];
	if (!name) {
		throw new InputError(
			`The credential's label "${line.slice(0, 40)}" is not NAME=value`,
			'A name is up to 64 letters, digits, dots, hyphens or underscores, and a value is 1 to 256 characters.',
		);
	}
	if (SET_BY_FIELDS.includes(name.toUpperCase())) {
		throw new InputError(
			`A label cannot be named ${name}`,
			"Use the credential's Application Name or SAP Client field for it.",
		);
	}
	// The native driver folds these names, so both do.
	return [name.toUpperCase(), value];
}
