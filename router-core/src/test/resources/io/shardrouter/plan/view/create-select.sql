-- case: create-table-from-a-query
CREATE TABLE report AS SELECT state, COUNT(*) AS n, SUM(amount) * 3, NULL AS nothing, 'é''s' AS said, MAX(note) FROM sales GROUP BY state;
SHOW CREATE TABLE report;
SELECT * FROM report;
-- error: 1050
CREATE TABLE report SELECT * FROM people;
CREATE TABLE IF NOT EXISTS report SELECT * FROM people;
DROP TABLE report;
-- case: own-definitions
SET autocommit = 0, @least = 1;
CREATE TABLE shop.copy_sharded (KEY (name), buyer BIGINT PRIMARY KEY, own CHAR(3) DEFAULT 'own', CHECK (buyer > 0)) CHARSET latin1 COMMENT 'a, b' REPLACE (SELECT name, @least AS least, buyer, amount FROM receipts WHERE id >= @least ORDER BY id);
ROLLBACK;
SHOW CREATE TABLE copy_sharded;
SELECT * FROM copy_sharded;
SELECT name FROM copy_sharded WHERE buyer = 2;
DROP TABLE copy_sharded;
-- case: duplicates
-- error: 1062
CREATE TABLE copy_broadcast (PRIMARY KEY (land)) SELECT land, id FROM people WHERE land IS NOT NULL;
SHOW TABLES LIKE 'copy%';
CREATE TABLE copy_broadcast (PRIMARY KEY (land)) IGNORE AS WITH p AS (SELECT * FROM people) SELECT land, id FROM p WHERE land IS NOT NULL ORDER BY id LIMIT 4;
SELECT * FROM copy_broadcast JOIN people USING (land) WHERE people.id = 5;
DROP TABLE copy_broadcast;
-- error: 1060
CREATE TABLE twice SELECT * FROM people JOIN items;
-- error: 1146
CREATE TABLE IF NOT EXISTS people SELECT * FROM absent;
-- case: temporary
BEGIN;
UPDATE items SET price = price + 1;
CREATE TEMPORARY TABLE kept (KEY (id)) SELECT id, price FROM items UNION SELECT who + 100, spent FROM spending;
SHOW CREATE TABLE kept;
SELECT * FROM kept;
COMMIT;
CREATE TEMPORARY TABLE IF NOT EXISTS kept SELECT * FROM people;
-- error: 1062
CREATE TEMPORARY TABLE failed (UNIQUE (land)) SELECT land FROM people;
-- error: 1146
SELECT * FROM failed;
CREATE TABLE report SELECT k.*, p.name FROM kept k LEFT JOIN people p USING (id);
SELECT * FROM report;
DROP TABLE report;
DROP TEMPORARY TABLE kept;
