import { escapeLike } from '../../../catalog/list';
import { literal, qualify, quote } from '../../../sql/identifier';
import { IS_HELD } from './lease';
import { controlTable, JOB_NAME, JOB_PROCEDURE, logTable, PREFIX } from './names';
import { purgeSql, retentionSql } from './purge';
import { DDL_LOCK_WAIT_MS } from './script';
import { LOG_TYPE_NAME_SQL } from './shape';
import { stampSql } from './stamp';

const INTERVAL_SECONDS = 15;
const BATCHES_PER_RUN = 100;
/** Stands for a capture's id in SQL that the procedure completes. No schema is called so by chance. */
const SOME_ID = 'B7C1E0F4A9D2_ID';

/** The job keeps its times among the leases, the one control table where any row fits. */
const noteTime = (schema: string, name: 'ran' | 'saw'): string =>
	`UPSERT ${controlTable(schema, 'LEASES')} VALUES ('job', '${name}', NULL, CURRENT_UTCTIMESTAMP) WITH PRIMARY KEY`;

/** Runs `sql` for the capture in the variable v_id. */
const forCapture = (sql: string): string =>
	`EXECUTE IMMEDIATE ${sql.split(SOME_ID).map(literal).join(' || :v_id || ')}`;

const HALT = `"STATE" = 'halted', "REVISION" = "REVISION" + 1`;

/** One table's failure must not keep the job from the next. It is raised at the end. */
const GO_ON = 'DECLARE EXIT HANDLER FOR SQLEXCEPTION v_failure = ::SQL_ERROR_MESSAGE;';

/** A trigger can stay valid when its column is retyped, and then fails writes of values that the log cannot take. */
function haltRetyped(schema: string): string {
	const captures = controlTable(schema, 'CAPTURES');
	const idOfColumn = `'|' || TO_NVARCHAR("COLUMN_ID") || ':'`;
	return `WHILE :v_id IS NOT NULL DO
    SELECT MIN("ID") INTO v_id FROM ${captures} WHERE "ID" > :v_id AND "STATE" = 'active' AND "ID" NOT IN (
      SELECT "CAPTURE_ID" FROM ${controlTable(schema, 'SUBSCRIPTIONS')} JOIN ${controlTable(schema, 'LEASES')}
      ON "KIND" = 'reader' AND "NAME" = "CHECKPOINT_KEY" WHERE "PHASE" <> 'released' AND ${IS_HELD});
    IF :v_id IS NOT NULL THEN
      BEGIN
        DECLARE v_schema, v_table NVARCHAR(256);
        DECLARE v_types NVARCHAR(8388607);
        DECLARE v_revision, v_retyped INTEGER;
        ${GO_ON}
        SELECT "SOURCE_SCHEMA", "SOURCE_TABLE", "REVISION", SUBSTR_BEFORE(SUBSTR_AFTER(TO_NVARCHAR("DEFINITION"), '"logTypes":"'), '"')
        INTO v_schema, v_table, v_revision, v_types FROM ${captures} WHERE "ID" = :v_id;
        SELECT COUNT(*) INTO v_retyped FROM "SYS"."TABLE_COLUMNS" WHERE "SCHEMA_NAME" = :v_schema AND "TABLE_NAME" = :v_table
          AND LOCATE(:v_types, ${idOfColumn}) > 0 AND LOCATE(:v_types, ${idOfColumn} || ${LOG_TYPE_NAME_SQL} || '|') = 0;
        IF :v_retyped > 0 THEN
          UPDATE ${captures} SET ${HALT} WHERE "ID" = :v_id AND "REVISION" = :v_revision;
          COMMIT;
        END IF;
      END;
    END IF;
  END WHILE;`;
}

/**
 * Drops triggers that block writes, or that log for expired subscribers alone. The capture is marked
 * first, so that the gap is counted whenever the drop takes effect. A running reader gets one
 * interval to mend a trigger, which it does without a gap.
 */
function dropTriggers(schema: string): string {
	const [captures, leases] = [controlTable(schema, 'CAPTURES'), controlTable(schema, 'LEASES')];
	const isOf = (trigger: string, id: string): string =>
		`LOCATE(${trigger}, '${PREFIX}' || ${id} || '_') = 1`;
	const idle = `SECONDS_BETWEEN(GREATEST("SEEN_AT", COALESCE("RENEWED_AT", "SEEN_AT")), CURRENT_UTCTIMESTAMP)`;
	return `SELECT COUNT(*) INTO v_seen FROM ${leases}
  WHERE "KIND" = 'job' AND "NAME" = 'saw' AND "RENEWED_AT" > ADD_SECONDS(CURRENT_UTCTIMESTAMP, -${3 * INTERVAL_SECONDS});
  WHILE :v_trigger IS NOT NULL DO
    SELECT MIN("TRIGGER_NAME") INTO v_trigger FROM "SYS"."TRIGGERS" LEFT JOIN (
      SELECT "CAPTURE_ID" FROM ${controlTable(schema, 'SUBSCRIPTIONS')}
      LEFT JOIN ${leases} ON "KIND" = 'reader' AND "NAME" = "CHECKPOINT_KEY"
      WHERE "PHASE" <> 'released' AND :v_readers = 0 GROUP BY "CAPTURE_ID"
      HAVING MIN(CASE WHEN "MAY_DROP" = TRUE AND ${idle} >= "EXPIRY_SECONDS" THEN 1 ELSE 0 END) = 1
      UNION ALL SELECT "ID" FROM ${captures} WHERE "STATE" = 'halted'
    ) AS "UNWANTED" ON ${isOf('"TRIGGER_NAME"', '"CAPTURE_ID"')}
    WHERE "SCHEMA_NAME" = ${literal(schema)} AND "TRIGGER_NAME" LIKE '${escapeLike(PREFIX)}%' ESCAPE '!'
      AND "TRIGGER_NAME" > :v_trigger AND ("IS_VALID" = 'FALSE' OR "CAPTURE_ID" IS NOT NULL);
    IF :v_trigger IS NOT NULL AND :v_readers > 0 AND :v_seen = 0 THEN
      ${noteTime(schema, 'saw')};
      v_trigger = NULL;
    ELSEIF :v_trigger IS NOT NULL THEN
      BEGIN
        ${GO_ON}
        UPDATE ${captures} SET ${HALT}
        WHERE "STATE" IN ('active', 'installing') AND ${isOf(':v_trigger', '"ID"')};
        COMMIT;
        EXECUTE IMMEDIATE ${literal(`DROP TRIGGER ${quote(schema)}."`)} || REPLACE(:v_trigger, '"', '""') || '"';
        COMMIT;
      END;
    END IF;
  END WHILE;`;
}

/** What any running reader does for the whole schema. A log is left alone until a row is overdue. */
function purgeLogs(schema: string): string {
	const log = logTable(schema, SOME_ID);
	return `v_id = '';
  WHILE :v_readers = 0 AND :v_id IS NOT NULL DO
    SELECT MIN("ID") INTO v_id FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" > :v_id;
    IF :v_id IS NOT NULL THEN
      BEGIN
        DECLARE v_keep BIGINT;
        DECLARE v_age BIGINT;
        DECLARE v_waiting BIGINT;
        DECLARE v_batch INTEGER;
        ${GO_ON}
        ${retentionSql(schema, ':v_id')};
        ${forCapture(`SELECT SECONDS_BETWEEN(MIN(COALESCE("STAMPED_AT", "FIRED_AT")), CURRENT_UTCTIMESTAMP) FROM ${log}`)} INTO v_age;
        IF :v_age >= :v_keep THEN
          FOR v_batch IN 1..${BATCHES_PER_RUN} DO
            ${forCapture(`SELECT COUNT(*) FROM ${log} WHERE "BATCH" = 0`)} INTO v_waiting;
            IF :v_waiting = 0 THEN BREAK; END IF;
            ${forCapture(stampSql(schema, SOME_ID))};
            COMMIT;
          END FOR;
          ${forCapture(purgeSql(schema, SOME_ID, { keep: 'retention' }))};
          COMMIT;
        END IF;
      END;
    END IF;
  END WHILE;`;
}

export function createJobSql(schema: string): string[] {
	const procedure = qualify({ schema, name: JOB_PROCEDURE });
	return [
		`CREATE OR REPLACE PROCEDURE ${procedure} () LANGUAGE SQLSCRIPT SQL SECURITY DEFINER AS
BEGIN SEQUENTIAL EXECUTION
  DECLARE v_readers INTEGER;
  DECLARE v_seen INTEGER;
  DECLARE v_trigger NVARCHAR(256) = '';
  DECLARE v_id NVARCHAR(64) = '';
  DECLARE v_failure NVARCHAR(5000);
  BEGIN
    ${GO_ON}
    EXECUTE IMMEDIATE 'SET TRANSACTION LOCK WAIT TIMEOUT ${DDL_LOCK_WAIT_MS}';
  END;
  SELECT COUNT(*) INTO v_readers FROM ${controlTable(schema, 'LEASES')} WHERE "KIND" = 'reader' AND ${IS_HELD};
  ${haltRetyped(schema)}
  ${dropTriggers(schema)}
  ${noteTime(schema, 'ran')};
  COMMIT;
  ${purgeLogs(schema)}
  IF :v_failure IS NOT NULL THEN
    SIGNAL SQL_ERROR_CODE 10001 SET MESSAGE_TEXT = :v_failure;
  END IF;
END`,
		`CREATE SCHEDULER JOB ${qualify({ schema, name: JOB_NAME })} CRON '* * * * * * */${INTERVAL_SECONDS}' ENABLE PROCEDURE ${procedure}`,
		noteTime(schema, 'ran'),
	];
}

export const dropJobSql = (schema: string): string[] => [
	`DROP SCHEDULER JOB ${qualify({ schema, name: JOB_NAME })}`,
	`DROP PROCEDURE ${qualify({ schema, name: JOB_PROCEDURE })}`,
	`DELETE FROM ${controlTable(schema, 'LEASES')} WHERE "KIND" = 'job'`,
];
