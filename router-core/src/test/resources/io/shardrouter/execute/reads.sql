-- Queries on the shop, each aimed at one step that the planner may or may not take.
-- case: order-by-text-expression
SELECT id FROM customers ORDER BY CONCAT(name, ' '), id;
SELECT id FROM customers ORDER BY CONCAT(name, IF(id % 2, ' ', '')) COLLATE utf8mb4_general_ci DESC, id LIMIT 50;
SELECT id FROM customers ORDER BY BINARY name, id;
SELECT id FROM products ORDER BY attrs->>'$.size', id;
SELECT id, DATE_FORMAT(placed, '%M') m FROM orders ORDER BY m, id LIMIT 100;
SELECT id FROM orders ORDER BY note DESC, id LIMIT 200;
-- case: order-by-other-expressions
SELECT id, total t FROM orders ORDER BY -t, id LIMIT 9;
SELECT id FROM orders ORDER BY total / quantity, id LIMIT 9;
SELECT id FROM orders ORDER BY placed DESC, id LIMIT 9;
SELECT id FROM orders ORDER BY TIMEDIFF(TIME(placed), '12:00'), id LIMIT 500, 9;
SELECT id FROM orders ORDER BY NULL, id LIMIT 3;
SELECT id FROM customers ORDER BY tier + 0 DESC, COALESCE(tier, 'x'), id;
SELECT id FROM products ORDER BY weight, id;
SELECT c.id FROM customers c ORDER BY (SELECT MAX(total) FROM orders WHERE customer_id = c.id) DESC, 1 LIMIT 7;
-- error: 1054
SELECT id FROM orders ORDER BY 3;
-- case: distinct
SELECT DISTINCT quantity FROM orders LIMIT 20;
SELECT DISTINCT customer_id, status FROM orders ORDER BY 1, 2 LIMIT 30;
SELECT DISTINCT tier, country_code FROM customers ORDER BY country_code DESC, tier;
SELECT DISTINCT CONCAT(status, IF(id % 2, ' ', '')) COLLATE utf8mb4_bin = 'new' FROM orders;
SELECT DISTINCT quantity FROM orders ORDER BY -quantity;
-- error: 3065
SELECT DISTINCT quantity FROM orders ORDER BY total;
SELECT DISTINCT COUNT(*) FROM orders GROUP BY customer_id ORDER BY 1;
SELECT DISTINCT p.category, o.status FROM orders o JOIN products p ON p.id = o.product_id;
-- case: totals
SELECT COUNT(DISTINCT customer_id), SUM(total * quantity), MIN(status), MAX(total) FROM orders;
SELECT SUM(total / 7), AVG(total / quantity) FROM orders;
SELECT SUM(weight), AVG(weight), MIN(weight), COUNT(weight) FROM products;
SELECT SUM(id), AVG(id), MAX(id) FROM customers;
SELECT status, AVG(quantity) * 1000000, CAST(AVG(total) AS DECIMAL(30, 12)) FROM orders GROUP BY status;
SELECT (SELECT AVG(total) FROM orders) * 1000000;
SELECT status, AVG(total) AS mean FROM orders GROUP BY status HAVING mean * 1000000 % 1 > 0 ORDER BY mean;
SELECT COUNT(*) FROM orders LIMIT 1, 1;
SELECT 'x', COUNT(*), MAX(total + 1), MIN(quantity * 2) FROM orders WHERE quantity > 99;
SELECT COUNT(*) FROM orders HAVING COUNT(*) > 5000;
SELECT SUM(1), SUM(status = 'paid'), COUNT(1), COUNT(NULL), AVG(2.5) FROM orders;
-- case: groups
SELECT YEAR(placed), MONTH(placed), SUM(total), MAX(placed) FROM orders GROUP BY 1, 2;
SELECT quantity > 4 AND total > 100 big, COUNT(*) FROM orders GROUP BY big;
SELECT status, COUNT(DISTINCT product_id), AVG(quantity), BIT_AND(quantity) FROM orders GROUP BY status;
SELECT status, GROUPING(status), COUNT(*), AVG(total) FROM orders GROUP BY status WITH ROLLUP ORDER BY 2, 1;
SELECT status, SUM(total) / SUM(SUM(total)) OVER () FROM orders GROUP BY status;
SELECT status FROM orders GROUP BY status HAVING AVG(total) > 148 ORDER BY COUNT(*), status;
SELECT customer_id, DATE_FORMAT(placed, '%Y') y, COUNT(*) FROM orders GROUP BY customer_id, y ORDER BY y, 3, 1 LIMIT 9;
SELECT c.id, c.name, SUM(total) s FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id ORDER BY c.name, s;
SELECT tier, MIN(tier), MAX(joined), COUNT(credit) FROM customers GROUP BY tier ORDER BY tier;
SELECT attrs->'$.size' s, COUNT(*) FROM products GROUP BY s;
-- case: groups-over-joins
SELECT p.category, SUM(o.quantity * p.price), AVG(p.price), COUNT(p.weight), MAX(p.price) FROM orders o JOIN products p ON p.id = o.product_id GROUP BY p.category;
SELECT p.id, p.title, COUNT(o.id), COUNT(*), SUM(o.total), AVG(o.quantity) FROM products p LEFT JOIN orders o ON o.product_id = p.id AND o.total > 280 GROUP BY p.id;
SELECT p.id, SUM(COALESCE(o.quantity, 5)), MAX(IFNULL(o.total, 1)) FROM products p LEFT JOIN orders o ON o.product_id = p.id AND o.total > 280 GROUP BY p.id;
SELECT COUNT(*), SUM(a.karma), SUM(o.total) FROM orders o JOIN accounts a ON a.customer_id = o.customer_id;
SELECT o.quantity + p.id k, COUNT(*) FROM orders o JOIN products p ON p.id = o.product_id GROUP BY k;
SELECT k.name, c.tier, COUNT(o.id) FROM customers c LEFT JOIN countries k ON k.code = c.country_code LEFT JOIN orders o ON o.customer_id = c.id GROUP BY k.name, c.tier;
SELECT k.code, COUNT(c.id) FROM countries k LEFT JOIN customers c ON c.country_code = k.code GROUP BY k.code;
-- case: joins-on-the-shards
SELECT * FROM customers c JOIN orders o ON o.customer_id = c.id JOIN products p ON p.id = o.product_id WHERE o.total > 295;
SELECT o.*, title, email FROM products p, orders o, customers c WHERE c.id = customer_id AND p.id = product_id AND price > 85;
SELECT c.id, o.id, a.handle FROM accounts a RIGHT JOIN customers c ON a.customer_id = c.id JOIN orders o ON o.customer_id = c.id WHERE total < 9;
SELECT name, total FROM customers c JOIN orders o ON o.customer_id = c.id LEFT JOIN (products p JOIN accounts a ON a.karma = p.id) ON p.id = o.product_id WHERE total < 9 HAVING name > 'd' ORDER BY total, o.id;
SELECT c.id, ROW_NUMBER() OVER (ORDER BY o.id, c.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND total > 290 WHERE o.id IS NULL OR c.id < 20;
SELECT * FROM (SELECT customer_id id, total FROM orders) o JOIN customers USING (id) ORDER BY RANK() OVER (ORDER BY total), id LIMIT 5;
SELECT * FROM accounts NATURAL JOIN orders WHERE karma > 45;
SELECT shop.orders.id, shop.products.* FROM shop.orders JOIN shop.products ON shop.products.id = product_id WHERE total > 295;
-- case: outer-join-conditions
SELECT o.id, p.id FROM orders o LEFT JOIN products p ON p.id = o.product_id WHERE p.price > 80;
SELECT o.id, p.id FROM orders o LEFT JOIN products p ON p.id = o.product_id WHERE p.price > 80 OR p.category IS NULL;
SELECT o.id, p.id FROM orders o LEFT JOIN products p ON p.id = o.product_id AND o.quantity = 1 WHERE o.id < 50;
SELECT o.id FROM orders o LEFT JOIN products p ON p.id = o.product_id WHERE COALESCE(p.weight, 0) < 3;
SELECT o.id, p.id FROM orders o JOIN products p ON p.id = o.product_id WHERE (o.quantity = 1 AND p.price > 80) OR (o.quantity = 9 AND p.price < 9);
SELECT o.id, p.title FROM orders o LEFT JOIN products p ON p.id = o.product_id ORDER BY o.total DESC, o.id LIMIT 3, 5;
SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id ORDER BY o.total DESC, o.id LIMIT 3, 5;
SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id AND p.price > 85 ORDER BY o.id DESC LIMIT 5;
-- case: lookups-by-text
SELECT a.handle, c.id FROM customers c JOIN accounts a ON a.handle = CONCAT('USER', c.id) WHERE c.id < 9;
SELECT a.handle, b.handle FROM accounts a JOIN accounts b ON b.handle = a.handle JOIN settings s ON s.value > a.karma;
SELECT o.id, c.id FROM orders o JOIN customers c ON c.name = o.note WHERE o.id < 9;
-- case: subqueries
SELECT id FROM orders WHERE total > (SELECT AVG(total) * 1.95 FROM orders);
SELECT id FROM orders WHERE placed = (SELECT MAX(placed) FROM orders);
SELECT id FROM products WHERE weight <= (SELECT AVG(weight) / 3 FROM products);
SELECT id FROM products WHERE price < (SELECT MIN(total) FROM orders WHERE quantity > 99);
SELECT id FROM products p WHERE NOT EXISTS (SELECT * FROM orders WHERE product_id = p.id AND total > 270);
SELECT id, (SELECT COUNT(*) FROM orders WHERE product_id = p.id) FROM products p;
SELECT id FROM products WHERE price > ALL (SELECT total FROM orders WHERE total < 70);
SELECT tier, COUNT(*) FROM customers WHERE id IN (SELECT customer_id FROM orders GROUP BY customer_id HAVING SUM(total) > 1500) GROUP BY tier;
SELECT (SELECT SUM(o.total) FROM countries LIMIT 1) FROM orders o;
SELECT status, (SELECT COUNT(*) FROM customers WHERE name > o.status) FROM orders o GROUP BY status;
SELECT EXISTS (SELECT * FROM orders), EXISTS (SELECT 1 FROM orders LIMIT 799, 1), 5 IN (SELECT quantity FROM orders);
-- case: derived-tables
SELECT COUNT(*) FROM (SELECT id, total * 2 FROM orders WHERE quantity > 2) t;
SELECT n, COUNT(*), AVG(s) FROM (SELECT customer_id, COUNT(*) n, SUM(total) s FROM orders GROUP BY customer_id) t GROUP BY n;
SELECT SUM(q) FROM (SELECT total / 7 q FROM orders) t;
SELECT * FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY total, id) n FROM orders) t WHERE n = 1;
SELECT * FROM (SELECT id, 1 + 1, 'a' FROM orders ORDER BY total, id LIMIT 4) t;
SELECT t.id, p.title FROM (SELECT * FROM orders) t JOIN products p ON p.id = t.product_id WHERE t.total > 295;
SELECT p.id, j.v FROM products p, JSON_TABLE(p.attrs, '$' COLUMNS (v INT PATH '$.size')) j JOIN orders o ON o.id = j.v;
-- case: common-table-expressions
WITH a AS (SELECT product_id p, COUNT(*) n FROM orders GROUP BY 1), b AS (SELECT * FROM a WHERE n > 12) SELECT x.p, y.p FROM b x JOIN b y ON x.n = y.n + 1;
WITH unused AS (SELECT * FROM orders) SELECT AVG(price) FROM products;
WITH RECURSIVE r (id) AS (SELECT id FROM products WHERE id = 1 UNION SELECT p.id FROM r JOIN products p ON p.id = r.id + 7) SELECT * FROM r a JOIN r b USING (id);
WITH s AS (SELECT customer_id, SUM(total) t FROM orders GROUP BY customer_id) SELECT c.id, t FROM customers c JOIN s ON s.customer_id = c.id ORDER BY t, 1 LIMIT 5;
-- case: set-operations
SELECT id, total FROM orders WHERE total > 295 UNION ALL SELECT id, price FROM products;
(SELECT id FROM orders ORDER BY total, id LIMIT 3) UNION ALL (SELECT id FROM products ORDER BY price, id LIMIT 3) ORDER BY id;
(SELECT id FROM orders ORDER BY id LIMIT 9) ORDER BY id DESC LIMIT 2;
TABLE products ORDER BY id LIMIT 3;
SELECT quantity FROM orders EXCEPT ALL SELECT karma FROM accounts;
-- case: found-rows
SELECT SQL_CALC_FOUND_ROWS DISTINCT quantity FROM orders ORDER BY 1 LIMIT 2;
SELECT FOUND_ROWS();
SELECT SQL_CALC_FOUND_ROWS product_id, COUNT(*) FROM orders GROUP BY 1 ORDER BY 1 LIMIT 2;
SELECT FOUND_ROWS();
SELECT id FROM orders ORDER BY id LIMIT 10, 5;
SELECT FOUND_ROWS();
SELECT status FROM orders GROUP BY status ORDER BY status LIMIT 1, 2;
SELECT FOUND_ROWS();
-- case: select-limit
SET sql_select_limit = 3;
SELECT id FROM orders ORDER BY id;
SELECT product_id, COUNT(*) FROM orders GROUP BY 1 ORDER BY 1;
SELECT id FROM orders ORDER BY id LIMIT 5;
-- case: user-variables
SET @least = 290, @n = 0;
SELECT id FROM orders WHERE total > @least;
SELECT COUNT(*), MAX(total) INTO @count, @most FROM orders;
SELECT @count, @most;
SELECT id, @n := @n + 1 FROM products ORDER BY id;
SELECT @n;
-- error: 1172
SELECT id INTO @id FROM orders;
-- case: session-settings
SET time_zone = '-07:00', div_precision_increment = 7, sql_mode = 'ANSI', group_concat_max_len = 20;
SELECT HOUR(placed) h, AVG(total), MIN("placed"), MAX(status || '!') FROM orders GROUP BY h;
SELECT GROUP_CONCAT(id ORDER BY id) FROM orders;
SHOW WARNINGS;
-- case: locking
BEGIN;
SELECT id FROM orders WHERE total > 295 ORDER BY id LIMIT 3 FOR UPDATE;
SELECT o.id, p.id FROM orders o JOIN products p ON p.id = o.product_id WHERE total > 295 FOR SHARE OF p FOR UPDATE OF o NOWAIT;
SELECT status, AVG(total) FROM orders GROUP BY status LOCK IN SHARE MODE;
COMMIT;
-- case: errors
-- error: 1054
SELECT nope FROM orders;
-- error: 1052
SELECT id FROM orders o JOIN products p ON p.id = o.product_id;
-- error: 1054
SELECT id FROM orders ORDER BY nope;
-- error: 1146
SELECT id FROM orders, missing;
-- error: 1140
SELECT id, COUNT(*) FROM orders;
-- error: 1690
SELECT id * 9223372036854775807 FROM orders;
-- case: pages-of-joins
SELECT o.id, p.id, p.id FROM orders o JOIN products p ON p.id = o.product_id ORDER BY o.status DESC, o.id LIMIT 20, 5;
SELECT o.id FROM orders o JOIN products p ON p.id = o.product_id AND p.price > o.total * 9 ORDER BY o.product_id, o.id LIMIT 9;
SELECT o.id FROM orders o JOIN products p ON p.id = o.product_id AND p.id = 7 ORDER BY o.total, o.id LIMIT 3;
SELECT o.id, c.id FROM orders o JOIN customers c ON c.id = o.customer_id JOIN products p ON p.id = o.product_id ORDER BY c.tier, o.id DESC LIMIT 4;
SELECT id FROM orders WHERE product_id NOT IN (SELECT id FROM products) ORDER BY id LIMIT 30;
SELECT o.id FROM orders o JOIN products p ON p.id = o.product_id LIMIT 0;
-- case: join-within-or
SELECT o.id FROM orders o, products p WHERE (p.id = o.product_id AND p.price > 80) OR (o.product_id = p.id AND o.total < 9);
SELECT o.id, c.id FROM orders o, customers c WHERE (c.id = o.customer_id AND o.total < 9) OR (c.id = o.product_id AND o.total > 295);
SELECT o.id, c.id FROM orders o JOIN customers c ON (c.id = o.customer_id AND o.total < 9) OR (c.id = o.customer_id AND c.credit < 9);
-- case: outer-join-to-derived-table
SELECT o.id, d.x FROM orders o JOIN customers c ON c.id = o.customer_id LEFT JOIN (SELECT id, CONCAT(title) x FROM products) d ON d.id = o.product_id WHERE o.total < 9;
-- case: distinct-under-exists
SELECT EXISTS (SELECT DISTINCT 7 FROM orders LIMIT 5 OFFSET 5);
-- case: select-options
SELECT SQL_NO_CACHE o.id FROM orders o JOIN products p ON p.id = o.product_id ORDER BY o.id LIMIT 3;
SELECT SQL_BUFFER_RESULT STRAIGHT_JOIN COUNT(*) FROM orders o FORCE INDEX (customer_id) JOIN products p ON p.id = o.product_id;
-- case: several-lookups-into-one-table
SELECT o.id FROM orders o JOIN products p ON p.id = o.product_id AND p.price > 9 JOIN accounts a ON a.customer_id = o.customer_id AND a.karma > 0;
-- case: unread-common-table-expression
WITH a AS (SELECT id FROM orders WHERE status COLLATE utf8mb4_bin < note COLLATE utf8mb4_general_ci), b AS (TABLE a) SELECT AVG(price) FROM products;
WITH a AS (SELECT * FROM missing) SELECT AVG(price) FROM products;

-- case: order-by-an-aggregate-of-an-enum
SELECT id, MIN(tier) FROM customers GROUP BY id ORDER BY 2 DESC, 1 LIMIT 1;
SELECT id FROM customers GROUP BY id ORDER BY MAX(tier), id;
SELECT id, MAX(tier) OVER (PARTITION BY id) AS top FROM customers ORDER BY top, id;
-- case: sorted-groups-as-operands
(SELECT quantity, COUNT(*), SUM(total), AVG(total) FROM orders GROUP BY quantity ORDER BY quantity LIMIT 3) UNION ALL SELECT 0, 0, 0, 0;
SELECT 0, 0 UNION ALL ((SELECT quantity, COUNT(note) FROM orders GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3) LIMIT 2);
SELECT 0, 0 UNION ALL ((SELECT quantity, COUNT(note) FROM orders GROUP BY 1) ORDER BY 1 LIMIT 2);
SELECT ((SELECT COUNT(*) FROM orders GROUP BY quantity ORDER BY quantity LIMIT 1) UNION ALL SELECT 0 FROM DUAL WHERE FALSE);
-- case: sorted-rollups-as-operands
(SELECT quantity, COUNT(*), SUM(total) FROM orders GROUP BY quantity WITH ROLLUP ORDER BY quantity LIMIT 3) UNION ALL SELECT 0, 0, 0;
SELECT * FROM ((SELECT SUM(total) + 1 x FROM orders GROUP BY quantity WITH ROLLUP ORDER BY x LIMIT 3) UNION ALL SELECT 0) u;
(SELECT SUM(total) + 1 x FROM orders GROUP BY quantity WITH ROLLUP ORDER BY x LIMIT 3) UNION ALL SELECT 0 ORDER BY x;
-- case: groups-merged-in-the-router
SELECT status, COUNT(*), AVG(total), SUM(quantity), MIN(note), MAX(total) FROM orders GROUP BY status;
SELECT COUNT(*), AVG(quantity * total) FROM orders GROUP BY status, quantity ORDER BY quantity DESC, status LIMIT 4, 9;
SELECT quantity, 'x', quantity + 1, COUNT(DISTINCT customer_id) FROM orders GROUP BY quantity ORDER BY 1 DESC LIMIT 3;
SELECT product_id, SUM(total) s FROM orders GROUP BY product_id ORDER BY s DESC, product_id LIMIT 2, 5;
SELECT product_id FROM orders GROUP BY product_id ORDER BY COUNT(*) DESC, MAX(status), product_id;
SELECT COUNT(*), MAX(id) FROM customers GROUP BY name COLLATE utf8mb4_bin, LEFT(email, 2);
SELECT COUNT(*) FROM customers GROUP BY name ORDER BY name;
SELECT DATE(placed) d, COUNT(*) FROM orders GROUP BY d ORDER BY d LIMIT 7;
SELECT YEAR(placed), COUNT(*) FROM orders GROUP BY YEAR(placed) ORDER BY YEAR(placed) DESC;
SELECT status, AVG(-total), AVG(quantity - 5) FROM orders WHERE product_id IS NULL GROUP BY status;
SELECT AVG(total), 7, MIN(status), COUNT(*) FROM orders WHERE quantity > 99;
SELECT status, COUNT(*) FROM orders WHERE quantity > 99 GROUP BY status;
SELECT SQL_CALC_FOUND_ROWS quantity, COUNT(*) FROM orders GROUP BY quantity ORDER BY quantity LIMIT 2;
SELECT FOUND_ROWS();
-- case: sums-of-long-products
SELECT status, SUM(total * (1 - total) * (2 + total) * total), AVG(total * total * total * total) FROM orders GROUP BY status;
SELECT SUM(o.total * o.total * o.total * o.total) / 3, SUM(o.total * o.total * o.total * p.price) FROM orders o JOIN products p ON p.id = o.product_id;
SELECT SUM(total * total * total * total * total) FROM orders;
-- case: indexed-tables-in-memory
SELECT p.id, (SELECT GROUP_CONCAT(o.id ORDER BY o.id) FROM orders o WHERE o.product_id = p.id AND o.quantity + p.id > 9) FROM products p ORDER BY p.id;
SELECT category, SUM(n) FROM (SELECT p.category, o.quantity * p.price AS n FROM orders o JOIN products p ON p.id = o.product_id) x GROUP BY category;
-- case: having-in-the-router
SELECT product_id, COUNT(*) FROM orders GROUP BY product_id HAVING COUNT(*) > 14 ORDER BY product_id LIMIT 4;
SELECT product_id, COUNT(*) FROM orders GROUP BY product_id HAVING COUNT(*) > 9 ORDER BY product_id LIMIT 40;
SELECT product_id, COUNT(*) n FROM orders GROUP BY product_id HAVING n <> 12 AND SUM(total) <= 1500.505;
SELECT product_id, COUNT(*) total FROM orders GROUP BY product_id HAVING total = 12;
SELECT quantity, COUNT(*) quantity FROM orders GROUP BY orders.quantity HAVING quantity > 5;
SELECT tier FROM customers GROUP BY tier HAVING SUM(IF(id < 0, credit, NULL)) >= -1;
SELECT product_id FROM orders GROUP BY product_id HAVING COUNT(*) > '14';
SELECT product_id FROM orders GROUP BY product_id HAVING COUNT(*) <=> NULL;
-- case: averages-under-other-precisions
SET div_precision_increment = 0;
SELECT status, AVG(total), AVG(quantity), AVG(IF(id % 2, quantity, 0.25)) FROM orders GROUP BY status;
SET div_precision_increment = 7;
SELECT status, AVG(total), AVG(quantity), AVG(IF(id % 2, quantity, 0.25)) FROM orders GROUP BY status;
SET div_precision_increment = 9;
SELECT status, AVG(total), AVG(quantity), AVG(IF(id % 2, quantity, 0.25)) FROM orders GROUP BY status;
-- case: joins-in-the-router
SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id WHERE o.customer_id = 3;
SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id WHERE o.customer_id = 4;
SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id WHERE o.customer_id = 4000;
SELECT * FROM orders o LEFT JOIN products p ON p.id = o.product_id AND p.price > 50 WHERE o.quantity = 1 AND o.total < 90;
SELECT p.id, o.id, 1, p.price * 2 FROM orders o RIGHT JOIN products p ON p.id = o.product_id AND o.total > 290;
SELECT o.id, p.id, a.handle FROM orders o LEFT JOIN products p ON p.id = o.product_id LEFT JOIN accounts a ON a.karma = p.id WHERE o.total < 20;
SELECT o.id, c.id, p.id FROM orders o, customers c, products p WHERE o.quantity = c.id AND p.id = o.product_id AND p.id = c.id;
SELECT s.*, p.title FROM settings s JOIN products p ON p.id = s.value;
SELECT a.id, b.id FROM customers a JOIN customers b ON b.name = a.name AND b.country_code = a.country_code WHERE a.id < 9;
SELECT * FROM products JOIN orders USING (id) WHERE total < 99;
SELECT * FROM products RIGHT JOIN orders USING (id) WHERE total < 9;
SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id WHERE o.total < 30 ORDER BY p.title DESC, o.id LIMIT 3, 9;
SELECT FOUND_ROWS();
-- case: pages-of-joins-in-the-router
SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id ORDER BY o.id DESC LIMIT 5;
SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id ORDER BY o.id DESC LIMIT 50;
SELECT o.id FROM orders o JOIN products p ON p.id = o.product_id WHERE p.price > 88 ORDER BY o.id LIMIT 20, 5;
SELECT o.id, p.title FROM orders o LEFT JOIN products p ON p.id = o.product_id ORDER BY o.total, o.id LIMIT 4, 4;
-- case: subqueries-in-the-router
SELECT title FROM products WHERE id IN (SELECT product_id FROM orders WHERE customer_id = 3);
SELECT title FROM products WHERE id IN (SELECT product_id FROM orders) AND id IN (SELECT karma FROM accounts);
SELECT id FROM orders WHERE (product_id, quantity) IN (SELECT id, id FROM products WHERE price > 9);
SELECT id FROM products p WHERE EXISTS (SELECT * FROM orders WHERE product_id = p.id AND total > 290);
SELECT id FROM orders o WHERE NOT EXISTS (SELECT 1 FROM products WHERE id = o.product_id);
SELECT id FROM products WHERE id NOT IN (SELECT id FROM orders WHERE total > 99);
SELECT id FROM products WHERE id NOT IN (SELECT product_id FROM orders WHERE total > 250);
SELECT id FROM customers c WHERE id IN (SELECT quantity FROM orders WHERE product_id = c.id);
-- case: faults-in-rows-that-a-join-drops
SELECT c.id + 1, p.id FROM customers c JOIN products p ON p.price = p.price AND p.id = c.id;
SELECT c.id + 1, o.id FROM customers c JOIN orders o ON o.quantity = c.id WHERE c.name <> '' AND o.total < 9;
SELECT 1 / (o.quantity - 3), p.id FROM orders o JOIN products p ON p.id = o.quantity AND p.id <> 3 WHERE o.customer_id < 9;
SHOW COUNT(*) WARNINGS;
-- case: one-fingerprint-with-other-values
SELECT id, total FROM orders WHERE quantity = 1 ORDER BY 1, 2 LIMIT 3;
SELECT id, total FROM orders WHERE quantity = 2 ORDER BY 2, 1 LIMIT 4;
SELECT id+1, 'a' FROM orders WHERE quantity = 2 AND total > .5 ORDER BY id LIMIT 2;
SELECT id + 1, 'a' FROM orders WHERE quantity = 3 AND total > 200.5 ORDER BY id LIMIT 2;
SELECT id + 2, 'b' FROM orders WHERE quantity = 3 AND total > 200.5 ORDER BY id LIMIT 2;
SELECT SUM(total * 1.5), STD(quantity) > 0 FROM orders WHERE status = 'new';
SELECT SUM(total * 1.555), STD(quantity) > 0 FROM orders WHERE status = 'paid';
SELECT id FROM orders WHERE CAST(total AS CHAR(2)) = '12';
SELECT id FROM orders WHERE CAST(total AS CHAR(3)) = '123';
SET @n = 1;
SELECT COUNT(*), SUM(quantity * @n) FROM orders GROUP BY status;
SET @n = 1.25;
SELECT COUNT(*), SUM(quantity * @n) FROM orders GROUP BY status;
DO LAST_INSERT_ID(5);
SELECT total FROM orders WHERE id = LAST_INSERT_ID();
DO LAST_INSERT_ID(6);
SELECT total FROM orders WHERE id = LAST_INSERT_ID();
-- case: one-statement-for-each-server
SELECT * FROM orders WHERE id = 7;
SELECT * FROM orders WHERE id = 8 LIMIT 21;
SELECT o.status AS s, c.* FROM orders o LEFT JOIN customers c ON c.id = o.customer_id WHERE o.id IN (83, 9, 10, 9999);
BEGIN;
UPDATE orders SET quantity = 77 WHERE id = 9;
SELECT quantity FROM orders WHERE id IN (9, 10);
ROLLBACK;
-- case: dates-that-the-mode-forbids-pass-a-union-unchanged
BEGIN;
SET sql_mode = 'ALLOW_INVALID_DATES';
UPDATE customers SET joined = IF(id % 2, '2020-00-01', '2021-02-31') WHERE id < 9;
SET sql_mode = DEFAULT;
SELECT id, joined FROM customers WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8);
SHOW COUNT(*) WARNINGS;
ROLLBACK;
