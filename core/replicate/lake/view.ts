import type { SqlType } from '../../driver/session';
import { literal } from '../../sql/identifier';
import { columnsSince, retypesOf, type LakeColumn } from './columns';
import type { LakeLedger, TableFolder } from './folder';

const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A type that holds the values of all these. */
function commonType(types: SqlType[]): string {
	if (types.every(({ name, scale }) => name === 'BIGINT' || scale !== undefined)) {
		return `DECIMAL(38,${Math.max(...types.map(({ scale = 0 }) => scale))})`;
	}
	if (types.every(({ name }) => name === 'REAL' || name === 'DOUBLE')) return 'DOUBLE';
	if (types.every(({ name }) => name === 'DATE' || name === 'TIMESTAMP')) return 'TIMESTAMP';
	return 'VARCHAR';
}

function columnSql({ name, stored }: LakeColumn): string {
	if (stored.length === 1)
		return quote(stored[0].name) + (stored[0].name === name ? '' : ` AS ${quote(name)}`);
	const type = commonType(stored.map((it) => it.type));
	const casts = stored.map((it) => `CAST(${quote(it.name)} AS ${type})`);
	return `COALESCE(${casts.join(', ')}) AS ${quote(name)}`;
}

/**
 * The current state, for DuckDB: each key's last row since the last complete copy. A page of a copy
 * that is read again may be cut differently, so among its rows the time decides. A view from before
 * a change of type would give nulls, and fails instead.
 */
export function viewSql(
	{ name, filePattern }: TableFolder,
	{ base, columns }: Pick<LakeLedger, 'base' | 'columns'>,
): string {
	return `CREATE OR REPLACE VIEW ${quote(name)} AS
WITH _files AS (
  SELECT * FROM read_parquet(${literal(filePattern)}, union_by_name = true, hive_partitioning = false)
), _copies AS (
  SELECT _load, _replaces FROM _files WHERE _op = 'copyEnd'
), _versions AS (
  SELECT * FROM _files
  WHERE _key IS NOT NULL
    AND _load >= (SELECT COALESCE(MAX(_load), 0) FROM _copies WHERE _replaces)
    AND (_op <> 'snapshot' OR _load IN (SELECT _load FROM _copies))
    AND 1 = CAST(CASE WHEN _retypes > ${retypesOf(columns)} THEN 'A column has a new type: get this view from Preview again' ELSE '1' END AS INTEGER)
  QUALIFY 1 = ROW_NUMBER() OVER (
    PARTITION BY _key
    ORDER BY _load DESC, CASE WHEN _op = 'snapshot' THEN _timestamp END DESC NULLS FIRST, _position DESC
  )
)
SELECT
  ${columnsSince(base, columns).map(columnSql).join(',\n  ')}
FROM _versions WHERE _op <> 'delete';`;
}
