import type { IDisplayOptions, INodeProperties } from 'n8n-workflow';

type Conditions = NonNullable<IDisplayOptions['hide']>;

/** n8n shows a field when all of its conditions hold, so "either" takes two fields. */
export function whenEither(
	field: INodeProperties,
	one: Conditions,
	other: Conditions,
): INodeProperties[] {
	const always = field.displayOptions?.show;
	return [
		{ ...field, displayOptions: { show: { ...always, ...one } } },
		{ ...field, displayOptions: { show: { ...always, ...other }, hide: one } },
	];
}
