# What MySQL told the planner. Written by -Dplans.rewrite=true.
? table orders
: [[orders, InnoDB, [[id, 0, bigint, bigint, null, null, 0, false, null, false, true, false, false, false], [customer_id, 1, bigint, bigint, null, null, 0, true, null, false, false, false, false, false], [product_id, 2, int, int, null, null, 0, true, null, false, false, false, false, false], [quantity, 3, int, int, null, null, 0, true, null, false, false, false, false, false], [total, 4, decimal, 'decimal(12,2)', null, null, 0, true, null, false, false, false, false, false], [status, 5, varchar, varchar(20), utf8mb4, utf8mb4_0900_ai_ci, 20, true, null, false, false, false, false, false], [note, 6, text, text, utf8mb4, utf8mb4_0900_ai_ci, 65535, true, null, false, false, false, false, false], [placed, 7, timestamp, timestamp, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]], [customer_id, false, BTREE, [[customer_id, 0]]]], &id001 [], *id001]]
? table accounts
: [[accounts, InnoDB, [[handle, 0, varchar, varchar(40), utf8mb4, utf8mb4_0900_ai_ci, 40, false, null, false, false, false, false, false], [customer_id, 1, bigint, bigint, null, null, 0, true, null, false, false, false, false, false], [karma, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[handle, 0]]]], &id002 [], *id002]]
? weights of utf8mb4_0900_ai_ci from 0
: ['', '', '', '', '', '', '', '', '', '0201', '0202', '0203', '0204', '0205', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '0209', '0260', 030C, '0398', 1C12, '0399', '0396', '0305', '0317', '0318', 038F, '0616', '0222', 020D, '0277', '0394', 1C3D, 1C3E, 1C3F, 1C40, 1C41, 1C42, 1C43, 1C44, 1C45, 1C46, '0239', '0234', 061A, 061B, 061C, '0266', 038E, 1C47, 1C60, 1C7A, 1C8F, 1CAA, 1CE5, 1CF4, 1D18, 1D32, 1D4C, 1D65, 1D77, 1DAA, 1DB9, 1DDD, 1E0C, '1E21', '1E33', '1E71', '1E95', 1EB5, 1EE3, 1EF5, 1EFF, 1F0B, 1F21, '0319', '0395', 031A, '0485', 020B, '0482', 1C47, 1C60, 1C7A, 1C8F, 1CAA, 1CE5, 1CF4, 1D18, 1D32, 1D4C, 1D65, 1D77, 1DAA, 1DB9, 1DDD, 1E0C, '1E21', '1E33', '1E71', '1E95', 1EB5, 1EE3, 1EF5, 1EFF, 1F0B, 1F21, 031B, 061E, 031C, '0620', '', '', '', '', '', '', '0206', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '0209', '0261', 1C11, 1C13, 1C10, 1C14, 061F, '0389', '0489', '0584', 1C47, '0315', 061D, '', '0585', '0486', 04F6, '0617', 1C3F, 1C40, '0483', 1FCB, 038B, 028B, 048C, 1C3E, 1DDD, '0316', 1C3E06261C41, 1C3E06261C3F, 1C4006261C41, '0267', 1C47, 1C47, 1C47, 1C47, 1C47, 1C47, 1C471CAA, 1C7A, 1CAA, 1CAA, 1CAA, 1CAA, 1D32, 1D32, 1D32, 1D32, 1C8F, 1DB9, 1DDD, 1DDD, 1DDD, 1DDD, 1DDD, '0619', 1DDD, 1EB5, 1EB5, 1EB5, 1EB5, 1F0B, 1F50, 1E711E71, 1C47, 1C47, 1C47, 1C47, 1C47, 1C47, 1C471CAA, 1C7A, 1CAA, 1CAA, 1CAA, 1CAA, 1D32, 1D32, 1D32, 1D32, 1C8F, 1DB9, 1DDD, 1DDD, 1DDD, 1DDD, 1DDD, '0618', 1DDD, 1EB5, 1EB5, 1EB5, 1EB5, 1F0B, 1F50, 1F0B]
? table customers
: [[customers, InnoDB, [[id, 0, bigint, bigint, null, null, 0, false, null, false, false, false, false, false], [name, 1, varchar, varchar(80), utf8mb4, utf8mb4_0900_ai_ci, 80, true, null, false, false, false, false, false], [email, 2, varchar, varchar(120), utf8mb4, utf8mb4_0900_ai_ci, 120, true, null, false, false, false, false, false], [country_code, 3, char, char(2), utf8mb4, utf8mb4_0900_ai_ci, 2, true, null, false, false, false, false, false], [tier, 4, enum, 'enum(''free'',''silver'',''gold'')', utf8mb4, utf8mb4_0900_ai_ci, 6, true, null, false, false, false, false, false], [credit, 5, decimal, 'decimal(12,2)', null, null, 0, true, null, false, false, false, false, false], [joined, 6, datetime, datetime(6), null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id003 [], *id003]]
? table countries
: [[countries, InnoDB, [[code, 0, char, char(2), utf8mb4, utf8mb4_0900_ai_ci, 2, false, null, false, false, false, false, false], [name, 1, varchar, varchar(60), utf8mb4, utf8mb4_0900_ai_ci, 60, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[code, 0]]]], &id004 [], *id004]]
? table settings
: [[settings, InnoDB, [[name, 0, varchar, varchar(40), utf8mb4, utf8mb4_0900_ai_ci, 40, false, null, false, false, false, false, false], [value, 1, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[name, 0]]]], &id005 [], *id005]]
? table products
: [[products, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [title, 1, varchar, varchar(100), utf8mb4, utf8mb4_0900_ai_ci, 100, true, null, false, false, false, false, false], [category, 2, varchar, varchar(40), utf8mb4, utf8mb4_0900_ai_ci, 40, true, null, false, false, false, false, false], [price, 3, decimal, 'decimal(10,2)', null, null, 0, true, null, false, false, false, false, false], [weight, 4, double, double, null, null, 0, true, null, false, false, false, false, false], [attrs, 5, json, json, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id006 [], *id006]]
? SELECT id FROM orders UNION SELECT id FROM products
: [['', '', '', id, '', 63, 19, 8, 129, 0]]
? SELECT id FROM orders UNION ALL SELECT 1
: [['', '', '', id, '', 63, 19, 8, 129, 0]]
? SELECT RANK() OVER (PARTITION BY status ORDER BY total) FROM orders
: [['', '', '', RANK() OVER (PARTITION BY status ORDER BY total), '', 63, 20, 8, 161, 0]]
? SELECT RAND(1) FROM orders
: [['', '', '', RAND(1), '', 63, 23, 5, 129, 31]]
? SELECT 1 FROM customers WHERE id IN (SELECT * FROM (SELECT customer_id FROM orders ORDER BY id LIMIT 3) t)
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
? SELECT 1 FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
? SELECT name FROM customers
: [[shop, customers, customers, name, name, 255, 320, 253, 0, 0]]
? SELECT id, (RAND()) FROM `shop`.orders
: [[shop, orders, orders, id, id, 63, 19, 8, 16899, 0], ['', '', '', (RAND()), '', 63, 23, 5, 129, 31]]
? table kinds
: [[kinds, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [other, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [bits, 2, bit, bit(8), null, null, 0, true, null, false, false, false, false, false], [yr, 3, year, year, null, null, 0, true, null, false, false, false, false, false], [raw, 4, varbinary, varbinary(9), null, null, 9, true, null, false, false, false, false, false], [padded, 5, varchar, varchar(9), utf8mb4, utf8mb4_general_ci, 9, true, null, false, false, false, false, false], [body, 6, text, text, utf8mb4, utf8mb4_0900_ai_ci, 65535, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]], [body, false, FULLTEXT, [[body, 0]]]], &id007 [], *id007]]
? SELECT DISTINCT bits FROM kinds
: [[shop, kinds, kinds, bits, bits, 63, 8, 16, 176, 0]]
? SELECT id FROM products ORDER BY attrs
: [[shop, products, products, id, id, 63, 10, 3, 20483, 0]]
? SELECT status, AVG(total) AS `AVG(total)`, AVG(total) FROM `shop`.orders GROUP BY 1
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', AVG(total), '', 63, 16, 246, 128, 6], ['', '', '', AVG(total), '', 63, 16, 246, 128, 6]]
? SELECT status, SUM(total) s FROM orders GROUP BY 1 HAVING COUNT(*) > 2 ORDER BY s DESC LIMIT 3
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', s, '', 63, 34, 246, 128, 2]]
? SELECT SUM(`orders`.`total`) FROM `shop`.orders
: [['', '', '', SUM(`orders`.`total`), '', 63, 34, 246, 128, 2]]
? SELECT quantity % 2 AS `quantity % 2`, MAX(total) AS `MAX(total)`, ANY_VALUE(quantity % 2) FROM `shop`.orders GROUP BY 1
: [['', '', '', quantity % 2, '', 63, 19, 8, 128, 0], ['', '', '', MAX(total), '', 63, 12, 246, 128, 2], ['', '', '', ANY_VALUE(quantity % 2), '', 63, 19, 8, 128, 0]]
? SELECT COUNT(DISTINCT status) FROM orders
: [['', '', '', COUNT(DISTINCT status), '', 63, 19, 8, 129, 0]]
? SELECT COUNT(*) FROM orders GROUP BY note
: [['', '', '', COUNT(*), '', 63, 19, 8, 129, 0]]
? SELECT COUNT(*) AS `COUNT(*)`, ANY_VALUE(weight * 2) FROM `shop`.products GROUP BY weight * 2
: [['', '', '', COUNT(*), '', 63, 19, 8, 129, 0], ['', '', '', ANY_VALUE(weight * 2), '', 63, 23, 5, 128, 31]]
? SELECT COUNT(*) FROM products GROUP BY weight * 2
: [['', '', '', COUNT(*), '', 63, 19, 8, 129, 0]]
? SELECT status, COUNT(*) FROM orders GROUP BY 1
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', COUNT(*), '', 63, 19, 8, 129, 0]]
? SELECT bits, COUNT(*) FROM kinds GROUP BY 1
: [[shop, kinds, kinds, bits, bits, 63, 8, 16, 176, 0], ['', '', '', COUNT(*), '', 63, 19, 8, 129, 0]]
? SELECT status, RANK() OVER (ORDER BY COUNT(*)) FROM orders GROUP BY 1
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', RANK() OVER (ORDER BY COUNT(*)), '', 63, 20, 8, 161, 0]]
? SELECT STD(total) FROM orders FOR UPDATE NOWAIT
: [['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? SELECT STD(total + value) FROM orders, settings
: [['', '', '', STD(total + value), '', 63, 23, 5, 128, 31]]
? WITH unread AS (SELECT title FROM products) SELECT STD(total) FROM orders
: [['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? SELECT STD(n) FROM (SELECT customer_id, COUNT(*) n FROM orders GROUP BY 1) t
: [['', '', '', STD(n), '', 63, 23, 5, 128, 31]]
? SELECT * FROM (SELECT customer_id, COUNT(*) n FROM `shop`.orders GROUP BY 1) t
: [[shop, t, orders, customer_id, customer_id, 63, 19, 8, 0, 0], ['', t, '', n, n, 63, 19, 8, 1, 0]]
? SELECT STD(n) FROM (SELECT status, COUNT(*) n FROM orders GROUP BY 1) t
: [['', '', '', STD(n), '', 63, 23, 5, 128, 31]]
? SELECT STD(q) FROM (SELECT total / 3 q FROM orders) t
: [['', '', '', STD(q), '', 63, 23, 5, 128, 31]]
? SELECT * FROM (SELECT total / 3 q FROM `shop`.orders) t
: [['', t, '', q, q, 63, 16, 246, 128, 6]]
? SELECT GROUP_CONCAT(s) FROM (SELECT UPPER(status) s FROM orders) t
: [['', '', '', GROUP_CONCAT(s), '', 255, 16384, 251, 0, 31]]
? SELECT * FROM (SELECT UPPER(status) s FROM `shop`.orders) t
: [['', t, '', s, s, 255, 80, 253, 0, 31]]
? SELECT STD(total) FROM orders JOIN customers c ON c.id = customer_id
: [['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? SELECT STD(total * price) FROM orders JOIN customers c ON c.id = customer_id JOIN products p ON p.id = product_id
: [['', '', '', STD(total * price), '', 63, 23, 5, 128, 31]]
? SELECT STD(karma) FROM customers c JOIN countries ON code = country_code JOIN accounts a ON a.customer_id = c.id
: [['', '', '', STD(karma), '', 63, 23, 5, 128, 31]]
? SELECT STD(karma) FROM customers c JOIN countries n ON n.name = c.name JOIN accounts a ON a.customer_id = c.id
: [['', '', '', STD(karma), '', 63, 23, 5, 128, 31]]
? SELECT STD(credit) FROM customers, countries
: [['', '', '', STD(credit), '', 63, 23, 5, 128, 31]]
? SELECT yr, COUNT(*) FROM customers c LEFT JOIN kinds k ON k.id = c.id GROUP BY yr WITH ROLLUP
: [['', '', '', yr, '', 63, 4, 13, 160, 0], ['', '', '', COUNT(*), '', 63, 19, 8, 129, 0]]
? SELECT STD(total) FROM orders WHERE quantity = 3
: [['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? SELECT 1 FROM orders JOIN products p ON p.id = product_id WHERE (quantity = 1 AND price < 2) OR (quantity = 2 AND price > 80)
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
? SELECT STD(credit) FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id)
: [['', '', '', STD(credit), '', 63, 23, 5, 128, 31]]
? SELECT id FROM orders WHERE total = (SELECT MAX(total) FROM orders)
: [[shop, orders, orders, id, id, 63, 19, 8, 16899, 0]]
? SELECT 1 FROM orders LEFT JOIN products p ON p.id = product_id AND price > 5 AND quantity = 1
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
? SELECT 1 FROM orders LEFT JOIN products p ON p.id = product_id WHERE price IS NULL
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
? SELECT STD(total) FROM orders WHERE quantity = 3 AND (@n := 1)
: [['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? SELECT status, AVG(total) FROM orders GROUP BY 1 WITH ROLLUP
: [['', '', '', status, '', 255, 80, 253, 0, 31], ['', '', '', AVG(total), '', 63, 16, 246, 128, 6]]
? SELECT category, SUM(total) FROM orders JOIN products p ON p.id = product_id GROUP BY 1
: [[shop, p, products, category, category, 255, 160, 253, 0, 0], ['', '', '', SUM(total), '', 63, 34, 246, 128, 2]]
? SELECT status, STD(total) FROM orders GROUP BY 1
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? SELECT status, SUM(total * RAND(1)) FROM orders GROUP BY 1
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', SUM(total * RAND(1)), '', 63, 23, 5, 128, 31]]
? SELECT DISTINCT status, category FROM orders JOIN products p ON p.id = product_id
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], [shop, p, products, category, category, 255, 160, 253, 0, 0]]
? SELECT STD(price) FROM products WHERE id IN (SELECT product_id FROM orders)
: [['', '', '', STD(price), '', 63, 23, 5, 128, 31]]
? SELECT DISTINCT status, COUNT(*) OVER () FROM orders
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', COUNT(*) OVER (), '', 63, 19, 8, 129, 0]]
? SELECT STD(price) FROM products WHERE EXISTS (SELECT status FROM orders LIMIT 700, 1)
: [['', '', '', STD(price), '', 63, 23, 5, 128, 31]]
? SELECT SUM(t) FROM (SELECT total t FROM orders ORDER BY 1 LIMIT 2, 3) x
: [['', '', '', SUM(t), '', 63, 34, 246, 128, 2]]
? SELECT o.id, title FROM orders o LEFT JOIN products p ON p.id = product_id ORDER BY o.id LIMIT 5
: [[shop, o, orders, id, id, 63, 19, 8, 16899, 0], [shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT o.id FROM orders o LEFT JOIN products p ON p.id = product_id ORDER BY price LIMIT 5
: [[shop, o, orders, id, id, 63, 19, 8, 16899, 0]]
? SELECT o.id, title FROM orders o JOIN products p ON p.id = product_id ORDER BY o.id LIMIT 5
: [[shop, o, orders, id, id, 63, 19, 8, 16899, 0], [shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT o.id, title FROM orders o JOIN products p ON p.id = product_id ORDER BY o.id LIMIT 50000, 5
: [[shop, o, orders, id, id, 63, 19, 8, 16899, 0], [shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT o.id, p.title FROM orders o JOIN products p ON p.id = o.product_id WHERE o.customer_id = 3
: [[shop, o, orders, id, id, 63, 19, 8, 16899, 0], [shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT title FROM orders JOIN products p ON p.id = product_id
: [[shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT title FROM products p JOIN orders ON p.id = product_id WHERE total < 2
: [[shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT id, value FROM orders JOIN settings ON name = status WHERE customer_id = 3
: [[shop, orders, orders, id, id, 63, 19, 8, 16899, 0], [shop, settings, settings, value, value, 63, 10, 3, 0, 0]]
? SELECT 1 FROM countries LEFT JOIN customers ON code = country_code
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
? SELECT title FROM products WHERE id IN (SELECT product_id FROM orders WHERE customer_id = 3)
: [[shop, products, products, title, title, 255, 400, 253, 0, 0]]
? SELECT title FROM products p WHERE price < 2 AND EXISTS (SELECT 1 FROM orders WHERE product_id = p.id)
: [[shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT 1 FROM products p WHERE price > 1 AND NOT EXISTS (SELECT 1 FROM orders WHERE product_id = p.id AND quantity = 1)
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
? SELECT title FROM products WHERE id NOT IN (SELECT other FROM kinds)
: [[shop, products, products, title, title, 255, 400, 253, 0, 0]]
? SELECT title FROM products WHERE id NOT IN (SELECT product_id FROM orders)
: [[shop, products, products, title, title, 255, 400, 253, 0, 0]]
? SELECT title FROM orders JOIN products p ON p.id < product_id
: [[shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT karma FROM accounts JOIN products p ON p.id = handle
: [[shop, accounts, accounts, karma, karma, 63, 10, 3, 0, 0]]
? SELECT karma FROM accounts JOIN kinds ON raw = handle
: [[shop, accounts, accounts, karma, karma, 63, 10, 3, 0, 0]]
? SELECT quantity * price FROM orders JOIN products p ON p.id = product_id
: [['', '', '', quantity * price, '', 63, 20, 246, 128, 2]]
? SELECT title FROM orders JOIN products p ON p.id = product_id FOR UPDATE
: [[shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT 1 FROM orders, (SELECT * FROM `information_schema`.`TABLES` WHERE TABLE_SCHEMA IN ('shop', 'information_schema')) AS `tables`
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
? SELECT GET_LOCK(REGEXP_REPLACE(CONVERT(status USING utf8mb4), _utf8mb4'^shard-router:', _utf8mb4'shard~router~', 1, 1, _utf8mb4'i'), 0) AS `GET_LOCK(status, 0)` FROM orders
: [['', '', '', 'GET_LOCK(status, 0)', '', 63, 19, 8, 128, 0]]
? SELECT DEFAULT(total), RANK() OVER () FROM orders
: [[shop, orders, orders, DEFAULT(total), total, 63, 12, 246, 0, 2], ['', '', '', RANK() OVER (), '', 63, 20, 8, 161, 0]]
? WITH r AS (SELECT RAND() x FROM orders) SELECT 1 FROM r a, r b
: [['', '', '', '1', '', 63, 19, 8, 129, 0]]
