-- case: tables
CREATE TABLE kinds (code VARCHAR(4) PRIMARY KEY, label VARCHAR(12), weight INT NOT NULL DEFAULT 1,
  touched TIMESTAMP(3) NULL ON UPDATE CURRENT_TIMESTAMP(3), CHECK (weight < 1000));
CREATE TABLE tags (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(12) NOT NULL UNIQUE, uses INT, parent INT,
  FOREIGN KEY (parent) REFERENCES tags (id));
CREATE TABLE facts (a INT, b VARCHAR(40));
CREATE TABLE owners (id INT PRIMARY KEY, name VARCHAR(8) NOT NULL DEFAULT 'none', score INT NOT NULL, kind VARCHAR(4),
  FOREIGN KEY (kind) REFERENCES kinds (code) ON UPDATE CASCADE);
CREATE TABLE pets (owner INT, n INT, name VARCHAR(8), PRIMARY KEY (owner, n),
  FOREIGN KEY (owner) REFERENCES owners (id) ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE toys (owner INT, n INT, toy INT, PRIMARY KEY (owner, n, toy),
  FOREIGN KEY (owner, n) REFERENCES pets (owner, n) ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE debts (owner INT PRIMARY KEY, amount INT, FOREIGN KEY (owner) REFERENCES owners (id));
CREATE TABLE sales (id BIGINT AUTO_INCREMENT PRIMARY KEY, owner INT DEFAULT 7, item VARCHAR(8), qty INT,
  price DECIMAL(12, 6), twice INT AS (qty * 2), touched DATETIME ON UPDATE CURRENT_TIMESTAMP, UNIQUE (owner, item));
CREATE TABLE tickets (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY, note VARCHAR(20));
CREATE TABLE words (word VARCHAR(6) NOT NULL DEFAULT (CONCAT('w', n)) PRIMARY KEY, n INT);
CREATE TABLE events (owner INT, what VARCHAR(8));
CREATE TABLE samples (k INT PRIMARY KEY, f FLOAT, d DOUBLE, j JSON, e ENUM('x', 'y'), s SET('p', 'q'), b BIT(9),
  bin VARBINARY(8), l VARCHAR(8) CHARACTER SET latin1, t TIME(2), dt DATETIME(6), ts TIMESTAMP(6) NULL, y YEAR,
  g POINT, u BIGINT UNSIGNED, hidden INT INVISIBLE DEFAULT 5);
CREATE TABLE shared_samples LIKE samples;
CREATE TABLE readings (sensor INT, at TIMESTAMP(2), value INT, PRIMARY KEY (sensor, at));
CREATE TABLE totals (id INT AUTO_INCREMENT PRIMARY KEY, owner INT UNIQUE, total DECIMAL(14, 8), note VARCHAR(40));
-- case: rows
INSERT INTO kinds (code, label, weight) VALUES ('cat', 'Cat', 1), ('dog', 'Dog', 2), ('eel', 'Eel', 3), ('fox', 'Fox', 4);
INSERT INTO tags VALUES (1, 'red', 0, NULL), (2, 'green', 0, 1), (3, 'blue', 5, 2), (4, 'grey', 1, NULL);
INSERT INTO facts VALUES (1, 'a'), (1, 'a'), (1, 'A'), (2, NULL);
INSERT INTO owners VALUES (1, 'ann', 10, 'cat'), (2, 'bo', 20, 'dog'), (3, 'cy', 30, 'cat'), (4, 'di', 40, NULL),
  (5, 'ed', 0, 'dog'), (6, 'flo', 60, NULL), (7, 'gus', 70, 'cat'), (8, 'hal', 80, NULL);
INSERT INTO pets VALUES (1, 1, 'rex'), (1, 2, 'tom'), (2, 1, 'kit'), (3, 1, 'max'), (5, 1, 'pip');
INSERT INTO toys VALUES (1, 1, 1), (1, 1, 2), (1, 2, 1), (3, 1, 9);
INSERT INTO debts VALUES (7, 100);
INSERT INTO sales (id, owner, item, qty, price) VALUES (1, 1, 'a', 1, 1.5), (2, 1, 'b', 2, 2), (3, 2, 'a', 3, 10),
  (4, 3, 'c', 4, 7), (5, 4, 'd', 5, NULL), (6, 5, 'e', 6, 1), (7, 6, 'f', 0, 3), (8, NULL, 'g', 8, 4), (9, 99, 'h', 9, 5);
INSERT INTO tickets VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e'), (6, 'f');
INSERT INTO words VALUES ('Äpfel', 1), ('birne', 2), ('cherry', 3), ('7', 4), ('date', 5);
INSERT INTO events VALUES (1, 'a'), (1, 'a'), (1, 'A'), (2, 'b'), (3, NULL), (NULL, 'n'), (4, 'a');
INSERT INTO samples VALUES (1, 1.2345678, 0.1, JSON_OBJECT('a', 1.50, 'd', DATE '2024-02-29'), 'y', 'p,q', 257, 0x00FF27,
  'é', '-12:00:00.25', '2024-03-04 05:06:07.000008', '2024-10-27 00:30:00.5', 2024, POINT(1, 2), 18446744073709551615),
  (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (3, 16777216, -1e300, 'null', 'x', '', 0, '', '\\', '838:59:59', '1000-01-01', '2038-01-01', 0, POINT(0, 0), 0);
INSERT INTO shared_samples (k, f) VALUES (0, 1);
INSERT INTO totals VALUES (1, 1, 0, 'one'), (2, 2, 0, 'two'), (3, 50, 0, 'gone');
INSERT INTO readings VALUES (1, '2024-01-01 10:00:00.5', 1), (2, '2024-01-01 11:00:00', 2), (3, '2024-01-01 12:00:00', 3);
