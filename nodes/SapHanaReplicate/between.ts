import type { IExecuteFunctions, NodeTypeAndVersion } from 'n8n-workflow';

/** These hand items on as they are, if at all. */
const PASSING = /^n8n-nodes-base\.(noOp|if|filter|switch|limit|sort|splitInBatches)$/;
/** A choice by operation or table is routing. One by a row's values decides what the target holds. */
const READS_ROWS = /\b(after|before|key)\b/;
/** The nodes of the calling workflow cannot be seen from here. */
const CALLED = 'n8n-nodes-base.executeWorkflowTrigger';

/** Whether nodes between the trigger and this one may make the target differ on purpose. */
export function altersRows(context: IExecuteFunctions): boolean {
	const alters = ({ name, type, parameters }: NodeTypeAndVersion): boolean => {
		if (context.getParentNodes(name).length === 0) return type === CALLED;
		return !PASSING.test(type) || READS_ROWS.test(JSON.stringify(parameters));
	};
	return context
		.getParentNodes(context.getNode().name, { includeNodeParameters: true })
		.some((node) => !node.disabled && alters(node));
}
