-- What Replicate wrote at commit e1bc34d: one table in its changes, and one halfway through a reload.
CREATE TABLE "n8n_replicate_ledger" (
  "id" varchar(24) NOT NULL,
  "format_version" integer,
  "source_name" varchar(5000),
  "source_schema" varchar(500),
  "source_table" varchar(500),
  "target_table" varchar(127),
  "last_position" varchar(500),
  "written_at" timestamp(0),
  PRIMARY KEY ("id")
);
COMMENT ON TABLE "n8n_replicate_ledger" IS 'How far n8n SAP HANA Replicate has applied each source to each table';
CREATE TABLE "copying" (
  "id" integer NOT NULL,
  "name" varchar(20),
  "qty" integer,
  PRIMARY KEY ("id")
);
COMMENT ON TABLE "copying" IS 'Created by n8n SAP HANA Replicate';
CREATE TABLE "n8n_replicate_copy_2dbe6a73f259985ea1540d27_3" (
  "k1" integer NOT NULL,
  "stamp" varchar(500),
  PRIMARY KEY ("k1")
);
COMMENT ON TABLE "n8n_replicate_copy_2dbe6a73f259985ea1540d27_3" IS 'Keys of a full copy in progress. n8n SAP HANA Replicate drops this at its end';
CREATE TABLE "followed" (
  "id" integer NOT NULL,
  "name" varchar(20),
  "qty" integer,
  PRIMARY KEY ("id")
);
COMMENT ON TABLE "followed" IS 'Created by n8n SAP HANA Replicate';
INSERT INTO COPYING VALUES (1, 'n1', 1);
INSERT INTO COPYING VALUES (2, 'n2', 2);
INSERT INTO COPYING VALUES (9, 'stale', 9);
INSERT INTO FOLLOWED VALUES (1, 'n1', 1);
INSERT INTO FOLLOWED VALUES (3, 'n3', 3);
INSERT INTO N8N_REPLICATE_COPY_2DBE6A73F259985EA1540D27_3 VALUES (1, '2026-03-01T10:00:00.004Z 000000000000003.1.0000000000000000000.0000000000000000004');
INSERT INTO N8N_REPLICATE_COPY_2DBE6A73F259985EA1540D27_3 VALUES (2, '2026-03-01T10:00:00.005Z 000000000000003.1.0000000000000000001.0000000000000000005');
INSERT INTO N8N_REPLICATE_LEDGER VALUES ('2dbe6a73f259985ea1540d27', 1, 'subscription', 'ERP', 'COPYING', 'copying', '000000000000003.1.0000000000000000001.0000000000000000005', '2026-12-29 22:21:49');
INSERT INTO N8N_REPLICATE_LEDGER VALUES ('d6c88076634910cb3ee82855', 1, 'subscription', 'ERP', 'FOLLOWED', 'followed', '000000000000002.3.0000000000000000004', '2026-12-29 22:21:50');
