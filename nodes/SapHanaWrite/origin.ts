import type { IExecuteFunctions } from 'n8n-workflow';
import { NodeConnectionTypes } from 'n8n-workflow';

const READS_SAP = /\.sap(?:Hana(?:Query|Execute|CdcTrigger|Replicate)|OdpTrigger)$/;
/** n8n's nodes that choose, order or rename items, and fetch no values of their own. */
const PASSES_ON =
	/^n8n-nodes-base\.(?:filter|if|limit|merge|noOp|removeDuplicates|renameKeys|set|sort|splitInBatches|splitOut|switch|wait)$/;

/** Whether all items were read from SAP, and so hold exact values however odd they look. */
export function comesFromSap(context: IExecuteFunctions): boolean {
	const direct = { connectionType: NodeConnectionTypes.Main, depth: 1 };
	const names = new Set([context.getNode().name]);
	let found = false;
	for (const name of names) {
		for (const parent of context.getParentNodes(name, direct)) {
			if (READS_SAP.test(parent.type) && !parent.disabled) found = true;
			else if (PASSES_ON.test(parent.type) || parent.disabled) names.add(parent.name);
			// A loop leads back to the node itself.
			else if (!names.has(parent.name)) return false;
		}
	}
	return found;
}
