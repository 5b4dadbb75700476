-- case: update-and-delete
UPDATE open_sales SET amount = amount + 1 WHERE amount > 9;
UPDATE open_sales SET note = 'mine' WHERE buyer = 1;
UPDATE open_sales o SET o.buyer = buyer + 1 WHERE id = 3;
UPDATE renamed SET id = gross, amount = DEFAULT WHERE number = 2 OR one = 2;
UPDATE large_open SET amount = amount * 2 ORDER BY nr DESC LIMIT 1;
UPDATE by_amount SET buyer = 6 LIMIT 1;
UPDATE open_sales JOIN items ON items.id = item SET amount = price WHERE title = 'ink';
UPDATE people JOIN large_open ON buyer = id SET active = 0;
UPDATE receipts SET note = title WHERE name = 'Di';
UPDATE receipts SET title = CONCAT(title, '!') WHERE buyer = 5;
UPDATE europe SET name = UPPER(name);
UPDATE all_memos SET body = (SELECT MAX(name) FROM spending);
-- error: 1062
UPDATE open_sales SET id = 8 WHERE id = 1;
DELETE FROM by_amount LIMIT 1;
DELETE FROM large_open WHERE nr > 4;
DELETE o FROM open_sales o JOIN items i ON i.id = o.item WHERE i.title = 'ink' AND o.id > 1;
DELETE FROM europe WHERE code <> 'de';
DELETE FROM open_sales;
-- case: insert
INSERT INTO open_sales VALUES (11, 1, 1, 5, 'a'), (12, 2, 2, 6, NULL);
INSERT INTO open_sales SET id = 13, buyer = 3, amount = id + 1;
INSERT INTO large_open (nr, buyer, amount) SELECT id + 20, buyer, amount FROM sales WHERE state = 'paid';
INSERT INTO large_open SELECT nr + 40, buyer, amount FROM large_open;
INSERT INTO large_open VALUES (11, 1, 2) ON DUPLICATE KEY UPDATE amount = amount + VALUES(amount) + nr;
INSERT INTO large_open VALUES (12, 5, 2), (14, 5, 1) AS n ON DUPLICATE KEY UPDATE amount = n.id, buyer = n.buyer;
REPLACE INTO large_open VALUES (13, 6, 50);
INSERT IGNORE INTO large_open VALUES (13, 1, 1), (15, 1, 1);
INSERT INTO receipts (id, buyer, amount) VALUES (16, 2, 2);
INSERT INTO europe VALUES ('it', 'Italy');
INSERT INTO items SELECT who + 10, name, spent FROM spending;
-- error: 1423
INSERT INTO large_open (nr, buyer) VALUES (17, 1);
INSERT IGNORE INTO large_open (nr, buyer) VALUES (17, 1);
INSERT INTO visited VALUES (1, 'a'), (2, 'b');
SELECT LAST_INSERT_ID(), COUNT(DISTINCT id) FROM visits;
DELETE FROM visited;
-- case: keys-hold
-- error: 1452
INSERT INTO all_memos VALUES (3, 99, 'none');
INSERT INTO all_memos VALUES (3, 2, 'third');
-- error: 1452
UPDATE all_memos SET person = 99;
CREATE VIEW everyone AS SELECT * FROM people;
-- error: 1451
DELETE FROM everyone WHERE id = 2;
DELETE FROM all_memos WHERE nr = 3;
DROP VIEW everyone;
-- case: not-updatable
-- error: 1288
UPDATE spending SET name = 'x';
-- error: 1288
DELETE FROM stored_sales;
-- error: 1348
UPDATE renamed SET gross = 1;
-- error: 1393
UPDATE receipts SET note = 'x', title = 'y';
-- error: 1394
INSERT INTO receipts VALUES (1, 1, 'a', 'b', 1, 'c');
-- error: 1395
DELETE FROM receipts;
-- error: 1471
INSERT INTO everything VALUES (1, 'a');
-- error: 1054
UPDATE open_sales SET state = 'paid';
-- error: 1443
DELETE FROM sales WHERE id IN (SELECT id FROM open_sales);
-- error: 1221
UPDATE receipts SET note = 'x' LIMIT 1;
-- case: check-option
CREATE VIEW small AS SELECT id, buyer, amount, state, note FROM sales WHERE twice < 100 AND state < 'o' WITH CHECK OPTION;
INSERT INTO small (id, buyer, amount) VALUES (70, 1, 5), (71, 2, 49.994);
-- error: 1369
INSERT INTO small (id, buyer, amount) VALUES (72, 1, 5), (73, 2, 49.995);
INSERT IGNORE INTO small (id, buyer, amount, state) VALUES (72, 1, 5, 'paid'), (73, 2, 6, 'lost'), (74, 3, 70, 'new'), (75, 4, 3 + 4, 1);
-- error: 1369
REPLACE INTO small (id, buyer, amount) VALUES (70, 1, 500);
-- error: 1369
INSERT INTO small (id, buyer, amount) VALUES (70, 1, 5) ON DUPLICATE KEY UPDATE amount = 500;
INSERT INTO small (id, buyer, amount) VALUES (70, 1, 5), (76, 2, 1) ON DUPLICATE KEY UPDATE amount = 6;
-- error: 1369
INSERT INTO small (id, buyer, amount) SELECT id + 80, id, price * 10 FROM items;
-- error: 1369
UPDATE small SET amount = amount + 1 WHERE id >= 70;
UPDATE IGNORE small SET amount = amount + 1, buyer = buyer + 1 WHERE id >= 70;
UPDATE small SET note = 'unchecked' WHERE buyer = 2;
DROP VIEW small;
-- case: nested-checks
CREATE VIEW loose AS SELECT id, price FROM items WHERE price > 0;
CREATE VIEW own AS SELECT * FROM loose WHERE price < 100 WITH LOCAL CHECK OPTION;
CREATE VIEW whole AS SELECT * FROM loose WHERE price < 100 WITH CASCADED CHECK OPTION;
CREATE VIEW above AS SELECT * FROM whole WHERE price <> 50;
INSERT INTO own VALUES (30, -1);
-- error: 1369
INSERT INTO own VALUES (31, NULL);
-- error: 1369
INSERT INTO whole VALUES (31, -1);
INSERT INTO above VALUES (31, 50);
-- error: 1369
UPDATE above SET price = -price;
DROP VIEW above, whole, own, loose;
-- case: checks-elsewhere
CREATE VIEW known AS SELECT id, buyer, item, amount FROM sales WHERE item IN (SELECT id FROM items WHERE price > 2) WITH CHECK OPTION;
CREATE VIEW east AS SELECT * FROM lands WHERE zone = 2 WITH CHECK OPTION;
CREATE VIEW short AS SELECT * FROM memos WHERE LENGTH(body) < 4 WITH CHECK OPTION;
INSERT IGNORE INTO known VALUES (90, 1, 1, 1), (91, 2, 2, 1), (92, 3, 99, 1), (93, 4, NULL, 1);
-- error: 1369
UPDATE known SET item = 1 WHERE id = 91;
UPDATE known SET item = 3 WHERE id = 91;
INSERT IGNORE INTO east VALUES ('cn', 'China', 2), ('us', 'USA', 3);
-- error: 1369
UPDATE east SET zone = 1;
UPDATE IGNORE east SET zone = IF(code = 'cn', 2, 5), name = 'far';
INSERT IGNORE INTO short VALUES (7, 1, 'abc'), (8, 1, 'abcd');
-- error: 1369
UPDATE short SET body = CONCAT(body, 'x');
DROP VIEW known, east, short;
-- case: definitions-change
CREATE VIEW changing AS SELECT COUNT(*) AS n FROM memos;
CREATE VIEW over_it AS SELECT n FROM changing;
SELECT * FROM over_it;
ALTER VIEW changing AS SELECT COUNT(*) AS n FROM sales;
SELECT * FROM over_it;
CREATE TABLE passing (id INT PRIMARY KEY);
CREATE OR REPLACE VIEW changing AS SELECT COUNT(*) AS n FROM passing, people;
INSERT INTO passing VALUES (1), (2), (3);
SELECT * FROM over_it;
DROP TABLE passing;
-- error: 1356
SELECT * FROM over_it;
-- error: 1356
SELECT * FROM changing;
DROP VIEW changing, over_it;
-- error: 1146
SELECT * FROM over_it;
