import { createHash } from 'node:crypto';

import type { TableName } from '../../../catalog/table';
import { qualify } from '../../../sql/identifier';

export const PREFIX = 'N8N_CDC_';

/** In the order of creation: whatever a new capture logs first, the row's deletion is logged too. */
export const EVENTS = ['DELETE', 'UPDATE', 'INSERT'] as const;
export type TriggerEvent = (typeof EVENTS)[number];

export const digest = (value: unknown): string =>
	createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** A readable part for the DBA and a hash for uniqueness, in plain letters whatever the table's name. */
export function captureId({ schema, name }: TableName): string {
	const readable = name.toUpperCase().replace(/[^A-Z0-9]+/g, '_');
	return `${readable.slice(0, 40)}_${digest([schema, name]).slice(0, 12).toUpperCase()}`;
}

export const logName = (id: string): string => `${PREFIX}${id}_LOG`;
export const indexName = (id: string): string => `${PREFIX}${id}_IX`;
export const sequenceName = (id: string): string => `${PREFIX}${id}_SEQ`;
export const triggerPrefix = (id: string): string => `${PREFIX}${id}_`;
export const triggerName = (id: string, event: TriggerEvent, shape: number): string =>
	`${triggerPrefix(id)}${event[0]}${shape}`;

export const logTable = (schema: string, id: string): string =>
	qualify({ schema, name: logName(id) });

export const JOB_NAME = `${PREFIX}JOB`;
export const JOB_PROCEDURE = `${PREFIX}JOB_RUN`;

export type ControlTable = 'CAPTURES' | 'SUBSCRIPTIONS' | 'LEASES' | 'FORMAT';
export const controlTable = (schema: string, table: ControlTable): string =>
	qualify({ schema, name: PREFIX + table });
