import type { Observed } from './source';
import type { Checkpoint } from './store';

export const RUN_MODES = ['changesOnly', 'fullThenChanges', 'fullEveryRun'] as const;
export type RunMode = (typeof RUN_MODES)[number];

export interface Policy {
	runMode: RunMode;
	/** What a subscriber does about a schema change or a gap. */
	onGap: 'reload' | 'carryOn' | 'stop';
}

/** What the user hears. A `gap` becomes a failed execution, and anything else a line in the log. */
export interface Notice {
	gap: boolean;
	text: string;
}

/** With `drain`, the changes that are waiting are delivered first. */
export type Decision =
	| { action: 'copy' | 'follow' | 'rest' }
	| { action: 'carryOn'; notice?: Notice }
	| { action: 'restart'; copy: boolean; drain?: boolean; setback?: boolean; notice?: Notice }
	| { action: 'stop'; reason: string; drain?: boolean };

export interface Situation extends Omit<Observed<unknown>, 'tables' | 'resumeAt'> {
	/** The source's name. */
	name: string;
	/** Why the last run asked for a new copy. */
	copyRequest?: string;
}

type State = Pick<Checkpoint, 'phase' | 'selection' | 'setbacks'>;

const MAX_COPY_REQUESTS = 3;

export const gapText = (name: string, cause: string): string =>
	`Gap in the changes of ${name}, some may have been missed: ${cause}`;

/** What happens next to a table. docs/internals/architecture.md has it as a diagram. */
export function decide(state: State | undefined, seen: Situation, policy: Policy): Decision {
	const copies = policy.runMode !== 'changesOnly';
	if (!state) return { action: 'restart', copy: copies };
	if (state.phase === 'stopped') return { action: 'rest' };
	if (seen.loss) return afterLoss(state, seen, policy);
	if (seen.copyRequest) return afterCopyRequest(state, seen, policy);
	if (seen.gap ?? seen.schemaChange) return afterIncident(state, seen, policy);
	if (state.selection !== seen.selection) return afterNewSelection(state, seen, copies);
	if (seen.interrupted) return { action: 'restart', copy: copies };
	if (state.phase !== 'changes') return { action: 'copy' };
	return policy.runMode === 'fullEveryRun'
		? { action: 'restart', copy: true }
		: { action: 'follow' };
}

/** A copy cannot carry on: its columns or key may be gone, and a gap keeps it from converging. */
const reloads = ({ phase }: State, { onGap }: Policy): boolean =>
	onGap === 'reload' || phase !== 'changes';

function afterLoss(state: State, seen: Situation, policy: Policy): Decision {
	const causes = [seen.loss, seen.gap ?? seen.schemaChange].filter(Boolean);
	const text = gapText(seen.name, causes.join('; '));
	if (seen.overrun && state.setbacks > 0) {
		return { action: 'stop', reason: `${text}, twice in a row, so the retention is too short` };
	}
	if (policy.onGap === 'stop') return { action: 'stop', reason: text };
	const copy = reloads(state, policy);
	return { action: 'restart', copy, setback: seen.overrun, notice: { gap: true, text } };
}

function afterCopyRequest(state: State, seen: Situation, policy: Policy): Decision {
	const text = `The workflow needs a new full copy of ${seen.name}: ${seen.copyRequest}`;
	const stop = (why: string): Decision => ({ action: 'stop', reason: `${text} (${why})` });
	if (policy.onGap === 'stop') return stop('the trigger is set to stop at a gap');
	if (policy.runMode === 'changesOnly' && !reloads(state, policy)) {
		return stop('the run mode is Changes Only');
	}
	// A workflow that spoils every copy must not have the source read without end.
	if (state.setbacks >= MAX_COPY_REQUESTS) return stop(`${state.setbacks} copies have not helped`);
	const notice = seen.gap
		? { gap: true, text: gapText(seen.name, seen.gap) }
		: { gap: false, text };
	return { action: 'restart', copy: true, setback: true, notice };
}

function afterIncident(state: State, seen: Situation, policy: Policy): Decision {
	const { name, gap, schemaChange } = seen;
	const news = `Schema changed in ${name}: ${gap ?? schemaChange}`;
	const drain = state.phase === 'changes';
	if (policy.onGap === 'stop') {
		return { action: 'stop', reason: gap ? `${news}. This left a gap` : news, drain };
	}
	const notice = { gap: gap !== undefined, text: gap ? gapText(name, gap) : news };
	if (reloads(state, policy)) return { action: 'restart', copy: true, drain, notice };
	return { action: 'carryOn', notice };
}

function afterNewSelection(state: State, seen: Situation, copies: boolean): Decision {
	if (state.selection === null) return { action: 'carryOn' };
	const drain = state.phase === 'changes';
	const text = `The settings for ${seen.name} have changed`;
	if (copies || !drain)
		return { action: 'restart', copy: true, drain, notice: { gap: false, text } };
	if (!seen.cursorFitsOneSelection) return { action: 'carryOn' };
	const notice = { gap: true, text: gapText(seen.name, 'its settings have changed') };
	return { action: 'restart', copy: false, notice };
}
