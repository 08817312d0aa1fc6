/** The table that the benchmarks of Replicate's targets write. */
export const ORDER_COLUMNS = `ID INTEGER, CUSTOMER NVARCHAR(40), MATERIAL NVARCHAR(18), QUANTITY INTEGER,
	AMOUNT DECIMAL(15,2), DELIVERY DATE, CHANGED_AT TIMESTAMP, BLOCKED BOOLEAN`;

export const orderAt = (index: number, QUANTITY = 1) => ({
	ID: index,
	CUSTOMER: `Customer ${index % 977}`,
	MATERIAL: String(index).padStart(18, '0'),
	QUANTITY,
	AMOUNT: index / 100,
	DELIVERY: '2026-03-01',
	CHANGED_AT: new Date(1_772_000_000_000 + index * 1001).toISOString(),
	BLOCKED: index % 9 === 0,
});
