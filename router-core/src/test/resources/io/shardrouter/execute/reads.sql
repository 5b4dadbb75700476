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
SELECT id FROM orders ORDER BY 3;
-- case: distinct
SELECT DISTINCT quantity FROM orders LIMIT 20;
SELECT DISTINCT customer_id, status FROM orders ORDER BY 1, 2 LIMIT 30;
SELECT DISTINCT tier, country_code FROM customers ORDER BY country_code DESC, tier;
SELECT DISTINCT CONCAT(status, IF(id % 2, ' ', '')) COLLATE utf8mb4_bin = 'new' FROM orders;
SELECT DISTINCT quantity FROM orders ORDER BY -quantity;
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
SELECT nope FROM orders;
SELECT id FROM orders o JOIN products p ON p.id = o.product_id;
SELECT id FROM orders ORDER BY nope;
SELECT id FROM orders, missing;
SELECT id, COUNT(*) FROM orders;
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
