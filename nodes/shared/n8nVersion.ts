import { readFileSync } from 'node:fs';

import { InputError } from '../../core/errors';

/** Before this, n8n sends a failed item that has `details` to the success output. */
const OLDEST = '2.34';

/** n8n numbers this package like itself. Its own copy comes before one that npm put beside ours. */
function runningVersion(): string {
	const paths = [require.main?.path ?? __dirname, __dirname];
	const manifest = require.resolve('n8n-workflow/package.json', { paths });
	return (JSON.parse(readFileSync(manifest, 'utf8')) as { version: string }).version;
}

let running: string | undefined;

export function refuseOldN8n(version: string = (running ??= runningVersion())): void {
	if (version.localeCompare(OLDEST, 'en', { numeric: true }) >= 0) return;
	throw new InputError(
		`The SAP nodes need n8n ${OLDEST} or later, and this one's n8n-workflow is ${version}`,
		'Update n8n. Older versions send failed items to the success output.',
	);
}
