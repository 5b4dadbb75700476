-- case: merged
SELECT * FROM open_sales;
SELECT * FROM open_sales WHERE buyer = 2 OR amount = 12 ORDER BY id;
SELECT AMOUNT, o.id, shop.o.note, amount + 1, (buyer) FROM shop.open_sales o ORDER BY amount LIMIT 2;
SELECT o.*, 1 FROM open_sales o WHERE buyer = 1;
SELECT * FROM renamed WHERE who = 4 ORDER BY one, id DESC;
SELECT amount, COUNT(*), SUM(id) FROM renamed GROUP BY amount HAVING SUM(id) > 10 ORDER BY amount;
SELECT gross + 1, COUNT(*) FROM renamed GROUP BY gross;
SELECT DISTINCT one FROM renamed ORDER BY one;
SELECT buyer AS state, COUNT(*) FROM open_sales GROUP BY state;
SELECT buyer, SUM(amount) AS twice FROM open_sales GROUP BY buyer HAVING twice > 11;
SELECT * FROM large_open WHERE nr > 1;
TABLE large_open;
-- error: 1054
SELECT state FROM open_sales;
-- error: 1176
SELECT * FROM open_sales USE INDEX (buyer);
-- case: order-passes-on
SELECT id FROM by_amount LIMIT 3;
SELECT id FROM by_amount WHERE buyer < 3 LIMIT 1, 2;
SELECT id FROM by_amount ORDER BY id LIMIT 2;
SELECT COUNT(*) FROM by_amount;
SELECT who FROM spending LIMIT 2;
SELECT id FROM by_amount UNION SELECT 99;
-- case: joined
SELECT * FROM directory;
SELECT `land code`, notes FROM directory WHERE id = 2;
SELECT * FROM receipts WHERE title = 'ink' ORDER BY id;
SELECT name, title FROM open_sales JOIN people ON people.id = buyer JOIN items ON items.id = item;
SELECT * FROM open_sales a JOIN open_sales b ON a.buyer = b.buyer AND a.id < b.id;
SELECT * FROM sales JOIN large_open ON nr = sales.id;
SELECT p.id, o.id FROM people p LEFT JOIN open_sales o ON o.buyer = p.id;
SELECT p.id, one, gross FROM renamed RIGHT JOIN people p ON who = p.id;
SELECT p.id, r.title FROM people p LEFT JOIN receipts r ON r.buyer = p.id AND r.amount > 11;
SELECT * FROM open_sales NATURAL JOIN large_open;
SELECT id, name, amount FROM people JOIN open_sales USING (id);
SELECT number, name FROM people JOIN renamed USING (id);
SELECT p.id, e.name FROM people p JOIN europe e ON e.code = p.land;
SELECT s.id, m.body FROM open_sales s JOIN all_memos m ON m.person = s.buyer;
SELECT * FROM europe;
-- case: not-merged
SELECT * FROM spending;
SELECT spent FROM spending WHERE who = 4;
SELECT kind, COUNT(*) FROM everything GROUP BY kind;
SELECT * FROM everything WHERE id = 2;
SELECT b.*, s.name FROM best b JOIN spending s ON s.who = b.buyer;
SELECT * FROM idle;
SELECT * FROM counted WHERE n > 1;
SELECT id FROM counted;
SELECT * FROM top_three WHERE buyer = 4;
SELECT id, extra -> '$.n' FROM stored_sales WHERE buyer = 1;
-- case: subqueries
SELECT (SELECT COUNT(*) FROM open_sales WHERE amount > 8), (SELECT MAX(spent) FROM spending);
SELECT (SELECT COUNT(*) FROM open_sales WHERE amount > 11), (SELECT MAX(spent) FROM spending);
SELECT id FROM sales WHERE EXISTS (SELECT 1 FROM large_open WHERE nr = id AND state = 'new');
SELECT id FROM open_sales o WHERE amount >= ALL (SELECT amount FROM sales WHERE sales.buyer = o.buyer);
SELECT * FROM memos WHERE person IN (SELECT buyer FROM open_sales);
WITH sales AS (SELECT 1 AS id) SELECT COUNT(*) FROM open_sales, sales;
WITH open_sales AS (SELECT 1 AS id) SELECT * FROM open_sales;
SELECT * FROM (SELECT amount + 1, id FROM open_sales) d;
SET @n = (SELECT COUNT(*) FROM open_sales);
SET @m = (SELECT MAX(spent) FROM spending);
SELECT nr INTO @k FROM large_open WHERE buyer = 4;
SELECT @n + 0, @m + 0 = 43, @k + 0;
PREPARE p FROM 'SELECT id FROM open_sales WHERE buyer = ?';
EXECUTE p USING @n;
CHECKSUM TABLE open_sales;
-- case: literals
SELECT * FROM texts;
SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE';
SELECT * FROM texts;
SELECT what FROM spending;
SET collation_connection = utf8mb4_bin;
SELECT id, said, COLLATION(said) FROM texts;
SELECT id FROM directory WHERE notes = 'ACTIVE' COLLATE utf8mb4_0900_ai_ci;
-- case: locking
BEGIN;
SELECT * FROM open_sales WHERE buyer = 2 FOR UPDATE;
SELECT id FROM by_amount LIMIT 1 FOR UPDATE SKIP LOCKED;
SELECT r.id FROM receipts r JOIN lands ON zone = r.buyer FOR SHARE OF r;
SELECT * FROM open_sales NATURAL JOIN large_open FOR UPDATE;
SELECT * FROM spending FOR UPDATE;
COMMIT;
LOCK TABLES receipts READ;
SELECT COUNT(*) FROM receipts;
-- error: 1100
SELECT COUNT(*) FROM open_sales;
LOCK TABLES open_sales WRITE;
SELECT COUNT(*) FROM open_sales;
UPDATE open_sales SET note = note WHERE buyer = 1;
UNLOCK TABLES;

-- case: a-star-keeps-the-written-order-across-a-right-join
SELECT * FROM people p RIGHT JOIN items i ON p.id = i.id LEFT JOIN open_sales s ON s.buyer = p.id;
SELECT * FROM open_sales s RIGHT JOIN people p ON s.buyer = p.id;
SELECT * FROM people p RIGHT JOIN open_sales s ON s.buyer = p.id RIGHT JOIN lands l ON l.code = p.land;
SELECT * FROM lands l, people p RIGHT JOIN open_sales s ON s.buyer = p.id WHERE l.code = 'de';
