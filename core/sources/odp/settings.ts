import type { PipelineSettings } from '../../pipeline/pipeline';
import type { EntityChoice } from './selection';

export interface OdpSettings extends EntityChoice, PipelineSettings {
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
