-- case: actions
CREATE TABLE parent (id INT PRIMARY KEY, k INT NOT NULL, code VARCHAR(9), n INT DEFAULT 0, UNIQUE (code));
CREATE TABLE child (id INT PRIMARY KEY, k INT NOT NULL, gone INT, kept INT, code VARCHAR(9), seen TIMESTAMP DEFAULT '2020-01-01 00:00:00' ON UPDATE CURRENT_TIMESTAMP, FOREIGN KEY (gone) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE, CONSTRAINT holds FOREIGN KEY (kept) REFERENCES parent (id) ON DELETE RESTRICT, FOREIGN KEY (code) REFERENCES parent (code) ON DELETE SET NULL ON UPDATE CASCADE);
CREATE TABLE third (id INT PRIMARY KEY, k INT NOT NULL, label VARCHAR(9), UNIQUE (label), FOREIGN KEY (k) REFERENCES child (id) ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO parent (id, k, code) VALUES (1, 11, 'a'), (2, 12, 'b'), (3, 13, 'c'), (4, 14, NULL), (5, 15, 'e');
INSERT INTO child (id, k, gone, kept, code) VALUES (1, 5, 1, NULL, 'A'), (2, 6, 1, NULL, 'b'), (3, 7, 2, 3, 'B'), (4, 8, NULL, 3, 'e'), (5, 9, 5, NULL, 'e');
INSERT INTO third VALUES (1, 1, 'x'), (2, 2, 'y'), (3, 3, 'z'), (4, 5, NULL);
-- error: 1452
INSERT INTO child (id, k, gone) VALUES (6, 1, 1), (7, 2, 99);
-- error: 1062
INSERT INTO child (id, k, gone) VALUES (1, 5, 99);
INSERT IGNORE INTO child (id, k, code) VALUES (6, 1, 'c'), (7, 2, 'none'), (8, 3, NULL);
-- error: 1452
INSERT INTO child (id, k) VALUES (6, 1) ON DUPLICATE KEY UPDATE gone = 99;
INSERT INTO child (id, k, gone) VALUES (6, 1, 99) ON DUPLICATE KEY UPDATE gone = 4, seen = seen;
-- error: 1452
UPDATE child SET kept = 99 WHERE id = 1;
UPDATE IGNORE child SET gone = gone + 3, seen = seen WHERE id IN (3, 5);
-- error: 1451
DELETE FROM parent WHERE id = 3;
-- error: 1451
UPDATE parent SET id = 30 WHERE id = 3;
-- error: 1451
REPLACE INTO parent (id, k) VALUES (3, 13);
UPDATE parent SET k = k + 7, n = 1;
UPDATE parent SET id = 10, code = 'aa' WHERE id = 1;
UPDATE child SET id = id + 20, seen = seen WHERE id < 3;
DELETE FROM parent WHERE code = 'b';
REPLACE INTO parent (id, k, code) VALUES (10, 1, 'new');
INSERT INTO third VALUES (5, 4, 'x');
BEGIN;
DELETE FROM child WHERE kept = 3;
DELETE FROM parent WHERE id = 3;
ROLLBACK;
DELETE IGNORE FROM parent WHERE id IN (3, 4);
SET foreign_key_checks = 0;
INSERT INTO child (id, k, kept) VALUES (40, 1, 77);
DELETE FROM parent WHERE id = 5;
SET foreign_key_checks = 1;
INSERT INTO parent (id, k) VALUES (77, 2);
-- error: 1451
DELETE FROM parent WHERE id = 77;
-- case: self-references
CREATE TABLE parent (id INT PRIMARY KEY, k INT NOT NULL DEFAULT (id * 3), up INT, twin INT, FOREIGN KEY (up) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE, FOREIGN KEY (twin) REFERENCES parent (id) ON DELETE SET NULL, UNIQUE (twin));
INSERT INTO parent (id, up) VALUES (1, NULL), (2, 1), (3, 2), (4, 4), (5, 3);
-- error: 1452
INSERT INTO parent (id, up) VALUES (6, 7), (7, NULL);
-- error: 1451
UPDATE parent SET id = 10 WHERE id = 2;
UPDATE parent SET twin = 6 - id WHERE id < 5;
UPDATE parent SET up = 5 WHERE id = 1;
DELETE FROM parent WHERE id IN (2, 3);
DELETE FROM parent;
INSERT INTO parent (id, up) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 16) SELECT i, NULLIF(i - 1, 0) FROM n;
-- error: 3008
DELETE FROM parent WHERE id = 1;
DELETE FROM parent WHERE id = 2;
-- case: skipped-parents-and-keys-of-keys
CREATE TABLE parent (id INT AUTO_INCREMENT PRIMARY KEY, k INT NOT NULL, name CHAR(1), up INT, UNIQUE (k, name), FOREIGN KEY (up) REFERENCES parent (id));
CREATE TABLE child (id INT PRIMARY KEY, k INT NOT NULL);
CREATE TABLE third (id INT NOT NULL, k INT NOT NULL, PRIMARY KEY (id, k), FOREIGN KEY (id) REFERENCES child (id) ON UPDATE CASCADE, FOREIGN KEY (k) REFERENCES parent (id));
INSERT INTO parent VALUES (1, 1, 'a', NULL);
INSERT IGNORE INTO parent VALUES (10, 1, 'a', NULL), (11, 1, 'b', 10);
INSERT INTO child VALUES (1, 1);
INSERT INTO third VALUES (1, 1);
UPDATE child SET id = 2;
-- case: faults-in-the-order-of-indexes
CREATE TABLE parent (id INT PRIMARY KEY, k INT NOT NULL);
CREATE TABLE child (id INT PRIMARY KEY, k INT NOT NULL, a INT, b INT, name INT, UNIQUE (b), UNIQUE (name), CONSTRAINT a_late FOREIGN KEY (a) REFERENCES parent (id), CONSTRAINT b_early FOREIGN KEY (b) REFERENCES parent (id));
INSERT INTO parent VALUES (1, 1), (2, 2);
INSERT INTO child VALUES (1, 1, 1, 1, 1);
INSERT IGNORE INTO child VALUES (2, 2, 9, 9, 2), (1, 3, 9, 9, 3), (4, 4, 9, 2, 1), (5, 1, 1, 9, 1), (6, 6, 1, 9, 1);
-- error: 1452
INSERT INTO child VALUES (7, 7, 1, 9, 1) ON DUPLICATE KEY UPDATE a = 2;
INSERT INTO child VALUES (7, 7, 9, 2, 1) ON DUPLICATE KEY UPDATE a = 2;
-- case: a-cascade-writes-only-what-changed
CREATE TABLE parent (id INT NOT NULL, k INT NOT NULL, name VARCHAR(5), n INT, UNIQUE (name, n));
CREATE TABLE child (id INT PRIMARY KEY, k INT NOT NULL, name VARCHAR(5), n INT, FOREIGN KEY (name, n) REFERENCES parent (name, n) ON UPDATE CASCADE);
INSERT INTO parent VALUES (1, 1, 'ann', 1);
INSERT INTO child VALUES (2, 2, 'ANN', 1), (3, 3, 'Ann', 1);
UPDATE parent SET n = 2;
UPDATE parent SET name = 'aNN';
-- case: a-parent-that-may-lie-beside-its-child
CREATE TABLE parent (k INT, id INT, PRIMARY KEY (k, id));
CREATE TABLE child (id INT PRIMARY KEY, k INT NOT NULL, p INT, n BIGINT NOT NULL DEFAULT 0, FOREIGN KEY (k, p) REFERENCES parent (k, id));
INSERT INTO parent VALUES (1, 1), (2, -1), (3, 1), (4, 1), (5, 1), (6, 1);
INSERT INTO child VALUES (1, 1, 1, p + 1);
INSERT INTO child SET id = 2, p = -1, k = 2;
INSERT INTO child (id, k, p) VALUES (30, 3, 1);
INSERT INTO child (id, k, p) VALUES (7, 7, NULL);
-- error: 1452
INSERT INTO child (id, k, p) VALUES (3, 3, 2);
-- error: 1062
INSERT INTO child (id, k, p) VALUES (1, 1, 2);
-- error: 1048
INSERT INTO child VALUES (3, 3, 2, NULL);
-- error: 1690
INSERT INTO child VALUES (3, 3, 1, ~0 + 1);
BEGIN;
-- error: 1452
INSERT INTO child (id, k, p) VALUES (3, 3, 2);
INSERT INTO parent VALUES (3, 2);
INSERT INTO child (id, k, p) VALUES (3, 3, 2);
-- error: 1452
INSERT INTO child (id, k, p) VALUES (4, 4, 2);
COMMIT;
SET foreign_key_checks = 0;
INSERT INTO child (id, k, p) VALUES (4, 4, 2);
SET foreign_key_checks = 1;
