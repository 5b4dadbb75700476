-- case: derived-rules
CREATE TABLE a (id INT AUTO_INCREMENT PRIMARY KEY, mail VARCHAR(9) UNIQUE);
CREATE TABLE b (day DATE PRIMARY KEY);
CREATE TABLE c LIKE b;
-- error: 1050
CREATE TABLE b (id INT PRIMARY KEY);
-- error: 1824
CREATE TABLE d (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES nothing (id));
RULES a:id;
-- error: 1146
INSERT INTO d VALUES (1);
DROP TABLE a, c;
CREATE TABLE a (n INT);
RULES;

-- case: parents-that-come-later
SET foreign_key_checks = 0;
CREATE TABLE b (id INT PRIMARY KEY, n INT, FOREIGN KEY (id) REFERENCES a (id) ON DELETE CASCADE, FOREIGN KEY (n) REFERENCES a (id));
INSERT INTO b VALUES (1, 2), (3, NULL);
CREATE TABLE a (id INT PRIMARY KEY);
SET foreign_key_checks = 1;
INSERT INTO a VALUES (1), (2), (3);
-- error: 1452
INSERT INTO b VALUES (4, NULL);
-- error: 1451
DELETE FROM a WHERE id = 2;
DELETE FROM a WHERE id = 3;
SET foreign_key_checks = 0;
DROP TABLE a;
CREATE TABLE a (id INT, UNIQUE (id));
SET foreign_key_checks = 1;
INSERT INTO a VALUES (5);
INSERT INTO b VALUES (5, 5);
RULES b:id;

-- case: slow-renames
CREATE TABLE listed (id INT AUTO_INCREMENT PRIMARY KEY, k INT NOT NULL, mail VARCHAR(9) UNIQUE);
CREATE TABLE c (id INT PRIMARY KEY, n INT, FOREIGN KEY (n) REFERENCES listed (id) ON DELETE CASCADE);
INSERT INTO listed (k, mail) VALUES (11, 'a'), (12, 'b'), (13, 'c');
INSERT INTO c VALUES (1, 1), (2, 2);
CREATE TABLE b LIKE listed;
INSERT INTO b VALUES (70, 11, 'z');
RENAME TABLE listed TO a, b TO listed;
RULES a:k c:id;
INSERT INTO a (k, mail) VALUES (14, 'd');
INSERT INTO listed (k, mail) VALUES (15, 'a');
-- error: 1062
INSERT INTO a VALUES (9, 15, 'b');
DELETE FROM a WHERE mail = 'a';
ALTER TABLE a RENAME TO b, RENAME COLUMN k TO j;
SELECT id FROM b WHERE mail = 'c';
CREATE TABLE a (note VARCHAR(9));
INSERT INTO a VALUES ('home');
RENAME TABLE a TO d, c TO a, d TO c;
RULES a:id b:j;
-- error: 1452
INSERT INTO a VALUES (3, 99);
-- error: 1050
RENAME TABLE a TO c;
RULES a:id b:j;

-- case: slow-keys-that-keep-their-hashes
CREATE TABLE a (id INT PRIMARY KEY, mail VARCHAR(9) UNIQUE);
CREATE TABLE b (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES a (id));
INSERT INTO a VALUES (1, 'a'), (2, 'b'), (300, 'c');
INSERT INTO b VALUES (2);
ALTER TABLE a RENAME COLUMN id TO k;
-- error: 1451
DELETE FROM a WHERE k = 2;
DROP TABLE b;
-- error: 1264
ALTER TABLE a MODIFY k TINYINT;
ALTER TABLE a CHANGE k id SMALLINT UNSIGNED;
SELECT mail FROM a WHERE id = 300;
CREATE TABLE listed (k INT PRIMARY KEY);
ALTER TABLE listed RENAME COLUMN k TO j;
INSERT INTO listed (j) VALUES (1), (2);
RULES a:id listed:j;
DROP TABLE listed;
CREATE TABLE listed (k INT PRIMARY KEY);
RULES a:id;

-- case: slow-keys-that-move-rows
CREATE TABLE a (id INT PRIMARY KEY, mail VARCHAR(9) NOT NULL UNIQUE, day DATE);
ALTER TABLE a DROP PRIMARY KEY, ADD PRIMARY KEY (mail);
RULES a:mail;
INSERT INTO a VALUES (1, 'a', '2030-01-01'), (2, 'b', '2030-01-02'), (3, 'c', '2030-01-03'), (4, 'd', NULL);
-- error: 1366
ALTER TABLE a MODIFY mail INT;
ALTER TABLE a DROP PRIMARY KEY, ADD serial INT AUTO_INCREMENT PRIMARY KEY;
INSERT INTO a (id, mail) VALUES (5, 'e');
RULES a:serial;
ALTER TABLE a MODIFY serial VARCHAR(9);
SELECT id FROM a WHERE serial = '3';
-- error: 1062
INSERT INTO a VALUES (6, 'e', NULL, '6');
ALTER TABLE a DROP COLUMN serial;
RULES;
