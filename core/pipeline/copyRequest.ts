import { fullName, type TableName } from '../catalog/table';
import { Failure } from '../errors';

/** In the message, because that is all of an error that reaches the trigger in every mode of n8n. */
const MARK = 'A new full copy is needed of ';

/** A consumer cannot continue a table. The trigger that reads this in a run's error copies it again. */
export class CopyNeeded extends Failure {
	/** `table` is the source's. `reason` holds no row value. */
	constructor(table: TableName, reason: string) {
		super(`${MARK}${fullName(table)}: ${reason}`, {
			hint: 'A trigger that makes full copies starts one by itself. With Changes Only, it stops the table.',
		});
	}
}

/** The reason, if a run's error asks for a copy of the table with this full name. */
export function copyRequestIn(message: string, table: string): string | undefined {
	return message.split(`${MARK}${table}: `).at(1);
}
