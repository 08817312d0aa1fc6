import type { Checkpoint } from '../../pipeline/store';

export interface OdpCursor {
	/** Where the next delta starts. Null until the initial load is through. */
	token: string | null;
	/** Numbers the last attempt to read a delta. */
	reading: number;
}

/** An initial load has one part, with no filter of its own. */
export interface OdpPart {
	filter: string;
}

export type OdpCheckpoint = Checkpoint<OdpCursor, OdpPart>;

/** The digest of a selection whose initial load was delivered, and not discarded. */
export const withCopy = (digest: string): string => `${digest}+copy`;

export function fromFormat1(stored: object): OdpCheckpoint {
	const { generation, fingerprint, copied, token, reading } = stored as OdpCursor & {
		generation: number;
		fingerprint: string;
		copied: boolean;
	};
	return {
		generation,
		phase: copied && token === null ? 'snapshot' : 'changes',
		reason: null,
		cursor: { token, reading },
		selection: copied ? withCopy(fingerprint) : fingerprint,
		setbacks: 0,
		copy: null,
		delivered: {},
		health: {},
	};
}
