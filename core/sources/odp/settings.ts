import type { PipelineSettings } from '../../pipeline/pipeline';
import type { Request } from './selection';

export interface OdpSettings extends Request, PipelineSettings {
	service: string;
	entitySet: string;
	pollIntervalMs: number;
	pageSize: number;
	/** Filters that split an untracked copy. */
	partitions: string[];
	readRemainder: boolean;
	/** Whether a Replicate node follows, which keeps one row per key. */
	replicates: boolean;
}
