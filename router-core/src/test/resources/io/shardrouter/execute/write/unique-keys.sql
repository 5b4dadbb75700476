-- case: every-kind-of-write
CREATE TABLE parent (k INT PRIMARY KEY, name VARCHAR(20), email VARCHAR(20), n INT NOT NULL DEFAULT 0 CHECK (n < 50), UNIQUE KEY by_name (name), UNIQUE KEY a_mail (email));
INSERT INTO parent (k, name, email) VALUES (1, 'ann', 'a@x'), (2, 'bob', 'b@x'), (3, NULL, NULL), (4, NULL, NULL), (5, 'eve', 'e@x');
-- error: 1062
INSERT INTO parent (k, name, email) VALUES (6, 'new', 'A@X');
-- error: 1062
INSERT INTO parent (k, name, email) VALUES (6, 'Bób', 'a@x');
-- error: 1062
INSERT INTO parent (k, email) VALUES (6, 'f@x'), (7, 'g@x'), (8, 'F@x');
-- error: 3819
INSERT INTO parent (k, email, n) VALUES (6, 'a@x', 99);
-- error: 1062
INSERT INTO parent (k, email, n) VALUES (6, 'a@x', 1), (7, 'z@x', 99);
-- error: 1406
INSERT INTO parent (k, email) VALUES (6, REPEAT('x', 30));
INSERT IGNORE INTO parent (k, email, n) VALUES (6, 'c@x', 0), (7, 'c@x', 0), (8, 'b@x', 0), (1, 'h@x', 0), (9, 'h@x', 99), (10, 'h@x', 0);
INSERT IGNORE INTO parent (k, email) VALUES (11, 'c@x');
INSERT IGNORE INTO parent (k, email) VALUES (11, REPEAT('y', 30)), (12, REPEAT('y', 25));
REPLACE INTO parent (k, name, email) VALUES (1, 'bob', 'e@x');
REPLACE INTO parent (k, name, email) VALUES (1, 'bob', 'e@x');
REPLACE INTO parent (k, email) VALUES (20, 'r@x'), (21, 'r@x'), (21, 's@x'), (22, 'r@x');
INSERT INTO parent (k, email) VALUES (30, 'c@x') ON DUPLICATE KEY UPDATE n = n + 1;
INSERT INTO parent (k, email) VALUES (30, 'c@x') ON DUPLICATE KEY UPDATE n = n;
INSERT INTO parent (k, email) VALUES (30, 'c@x') ON DUPLICATE KEY UPDATE email = 'd@x';
INSERT INTO parent (k, name, email) VALUES (31, 'bob', 'd@x') AS new ON DUPLICATE KEY UPDATE k = new.k, n = 7;
INSERT INTO parent (k, email) VALUES (40, 'u@x'), (41, 'u@x'), (42, 'c@x'), (43, 'U@x') ON DUPLICATE KEY UPDATE n = n + VALUES(k) % 10;
-- error: 1062
INSERT INTO parent (k, email) VALUES (44, 'u@x') ON DUPLICATE KEY UPDATE email = 'c@x';
INSERT IGNORE INTO parent (k, email) VALUES (44, 'u@x'), (45, 'v@x') ON DUPLICATE KEY UPDATE email = 'c@x';
-- error: 1062
UPDATE parent SET email = 'c@x' WHERE k = 40;
-- error: 1062
UPDATE parent SET email = 'same' WHERE k > 20 ORDER BY k;
UPDATE IGNORE parent SET email = 'same' WHERE k > 20 ORDER BY k;
UPDATE parent SET email = UPPER(email);
UPDATE parent SET email = 'C@X', n = 3 WHERE k = 42;
UPDATE parent SET k = k + 100;
UPDATE parent SET email = NULL WHERE email = 'same';
INSERT INTO parent (k, email) SELECT k + 100, CONCAT('c', LEFT(email, 9)) FROM parent ORDER BY k;
DELETE FROM parent WHERE email = 'c@x';
BEGIN;
DELETE FROM parent WHERE k = 140;
INSERT INTO parent (k, email) VALUES (50, 'u@x'), (51, 'c@x');
-- error: 1062
INSERT INTO parent (k, email) VALUES (52, 'w@x'), (53, 'u@x');
INSERT INTO parent (k, email) VALUES (54, 'w@x');
ROLLBACK;
INSERT INTO parent (k, email) VALUES (55, 'w@x');
-- error: 1062
INSERT INTO parent (k, email) VALUES (56, 'u@x');
TRUNCATE parent;
INSERT INTO parent (k, email) VALUES (56, 'u@x');
-- case: values-that-pass-each-other
CREATE TABLE parent (k INT PRIMARY KEY, place INT, UNIQUE (place));
INSERT INTO parent VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6);
-- error: 1062
UPDATE parent SET place = place + 1 ORDER BY k;
UPDATE parent SET place = place + 1 ORDER BY k DESC;
UPDATE parent SET place = place - 1, k = k + 10 ORDER BY k;
INSERT IGNORE INTO parent WITH RECURSIVE n (i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 220) SELECT i, i FROM n;
INSERT IGNORE INTO parent WITH RECURSIVE n (i) AS (SELECT 218 UNION ALL SELECT i + 1 FROM n WHERE i < 340) SELECT i + 100, i FROM n;
-- case: explicit-ids
CREATE TABLE parent (id INT AUTO_INCREMENT PRIMARY KEY, k INT, n INT DEFAULT 0);
INSERT INTO parent (id, k) VALUES (1, 1), (2, 2), (3, 3), (4, 4), (-5, 5);
-- error: 1062
INSERT INTO parent (id, k) VALUES (1, 2);
-- error: 1062
INSERT INTO parent (id, k) VALUES (-5, 6);
-- error: 1062
INSERT INTO parent (id, k) VALUES (8, 1), (9, 2), (8, 3);
-- error: 1062
UPDATE parent SET id = 2 WHERE id = 3;
UPDATE parent SET id = 3, k = 3, n = 1 WHERE id = 3;
UPDATE parent SET id = id + 1 ORDER BY id DESC;
INSERT IGNORE INTO parent (id, k) VALUES (2, 7), (10, 8), (10, 9), (3, 2);
REPLACE INTO parent (id, k) VALUES (2, 7), (3, 2), (11, 1), (11, 2);
INSERT INTO parent (id, k) VALUES (2, 9), (4, 3), (12, 1) AS new ON DUPLICATE KEY UPDATE k = new.k, n = parent.n + 1;
BEGIN;
DELETE FROM parent WHERE id = 2;
INSERT INTO parent (id, k) VALUES (2, 1);
-- error: 1062
INSERT INTO parent (id, k) VALUES (2, 3);
COMMIT;
-- case: prefixes-expressions-and-generated-columns
CREATE TABLE parent (k INT PRIMARY KEY, url TEXT, code VARCHAR(20) COLLATE utf8mb4_bin, doc JSON, a INT, b INT, total INT AS (a + b), UNIQUE (url(4)), UNIQUE KEY lower_code ((LOWER(CONCAT(code, 'é''\\')))), UNIQUE KEY number ((CAST(doc->>'$.n' AS UNSIGNED))), UNIQUE (total));
INSERT INTO parent (k, url, code, doc, a, b) VALUES (1, 'ab%def', 'X', '{"n": 9007199254740993}', 1, 2), (2, 'abcx', 'y', '{"n": 9007199254740992}', NULL, 1);
-- error: 1062
INSERT INTO parent (k, url) VALUES (3, 'AB%DXY');
-- error: 1062
INSERT INTO parent (k, code) VALUES (3, 'x');
-- error: 1062
INSERT INTO parent (k, doc) VALUES (3, '{"n": 9007199254740993}');
-- error: 1062
INSERT INTO parent (k, a, b) VALUES (3, 2, 1);
-- error: 1062
UPDATE parent SET a = 2 WHERE k = 2;
INSERT INTO parent (k, code) VALUES (3, 'Y') ON DUPLICATE KEY UPDATE a = 5;
INSERT INTO parent (k, url) VALUES (4, 'abcxyz') ON DUPLICATE KEY UPDATE b = 7;
REPLACE INTO parent (k, url, a, b) VALUES (5, 'ab%d', 6, 6);
INSERT INTO parent (k, code, a, b) VALUES (6, 'x', 0, 3);
-- case: types
CREATE TABLE parent (k INT PRIMARY KEY, price DECIMAL(6,2), day DATE, moment DATETIME(3), stamp TIMESTAMP NULL, size ENUM('s','m'), ratio FLOAT, raw BINARY(3), word CHAR(5) CHARACTER SET latin1, czech VARCHAR(9) COLLATE utf8mb4_cs_0900_ai_ci, exact VARCHAR(9) COLLATE utf8mb4_0900_as_cs, UNIQUE (price, day), UNIQUE (moment), UNIQUE (stamp), UNIQUE (size), UNIQUE (ratio), UNIQUE (raw), UNIQUE (word), UNIQUE (czech), UNIQUE (exact));
INSERT INTO parent VALUES (1, 1.5, '2024-01-31', '2024-01-01 10:00:00.5', '2024-01-01 10:00:00', 'm', 0.1, 'a', 'é', 'Chata', 'a');
-- error: 1062
INSERT INTO parent (k, price, day) VALUES (2, '1.499', 20240131);
INSERT INTO parent (k, price, day) VALUES (2, 1.5, NULL), (3, 1.5, NULL), (4, 1.5, '2024-01-01');
-- error: 1062
INSERT INTO parent (k, moment) VALUES (5, '2024-01-01 10:00:00.4999');
-- error: 1062
INSERT INTO parent (k, size) VALUES (5, 2);
-- error: 1062
INSERT INTO parent (k, ratio) VALUES (5, 0.10000000001);
-- error: 1062
INSERT INTO parent (k, raw) VALUES (5, X'6100');
-- error: 1062
INSERT INTO parent (k, word) VALUES (5, 'E  ');
-- error: 1062
INSERT INTO parent (k, czech) VALUES (5, 'chatá');
INSERT INTO parent (k, exact) VALUES (5, 'A'), (6, 'a '), (7, 'á');
-- error: 1062
INSERT INTO parent (k, exact) VALUES (8, 'á');
SET time_zone = '+02:00';
INSERT IGNORE INTO parent (k, stamp) VALUES (9, '2024-01-01 12:00:00') ON DUPLICATE KEY UPDATE price = 9;
-- case: wide-text-and-the-first-of-several-faults
CREATE TABLE parent (k INT NOT NULL, id INT PRIMARY KEY, name VARCHAR(9) COLLATE utf16_general_ci, code BINARY(4), UNIQUE KEY lowered ((LOWER(name))), UNIQUE KEY head (code(2)));
INSERT IGNORE INTO parent (k, id, name) VALUES (1, 1, 'a'), (2, 2, 'A'), (3, 3, 'a'), (4, 4, 'A'), (5, 5, 'b');
INSERT INTO parent (k, id, code) VALUES (6, 6, 'x'), (7, 7, 'y') ON DUPLICATE KEY UPDATE code = VALUES(code);
INSERT INTO parent (k, id) SELECT k, id FROM parent p WHERE id > 99 ON DUPLICATE KEY UPDATE code = VALUES(code);
INSERT IGNORE INTO parent (k, id, code) VALUES (1, 10, 'x'), (2, 10, 'x'), (3, 10, 'x'), (4, 10, 'x');
INSERT IGNORE INTO parent (k, id, code) VALUES (6, 1, 'x'), (6, 5, 'x'), (6, 7, 'x');
-- error: 1062
INSERT INTO parent (k, id, code) VALUES (7, 1, 'y');
-- case: a-missing-parent-before-a-later-duplicate
CREATE TABLE parent (k INT PRIMARY KEY, up INT, bits BIT(12), UNIQUE (up), UNIQUE (bits), FOREIGN KEY (up) REFERENCES parent (k));
INSERT INTO parent VALUES (1, NULL, 256);
-- error: 1062
INSERT INTO parent VALUES (2, 1, 256);
-- error: 1452
INSERT INTO parent VALUES (2, 9, 256);
INSERT IGNORE INTO parent VALUES (2, 9, 256), (3, 9, 256), (4, 9, 256);
