import { Halt } from '../../pipeline/source';

export const REPUBLISH = 'Then unpublish the workflow and publish it again.';

export const halt = (reason: string, hint: string): Halt =>
	new Halt(`${reason}. The trigger has stopped`, { hint: `${hint} ${REPUBLISH}` });
