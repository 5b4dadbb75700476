# What MySQL told the planner. Written by -Dplans.rewrite=true.
? table orders
: [[orders, InnoDB, [[id, 0, bigint, bigint, null, null, 0, false, null, false, true, false, false, false], [customer_id, 1, bigint, bigint, null, null, 0, true, null, false, false, false, false, false], [product_id, 2, int, int, null, null, 0, true, null, false, false, false, false, false], [quantity, 3, int, int, null, null, 0, true, null, false, false, false, false, false], [total, 4, decimal, 'decimal(12,2)', null, null, 0, true, null, false, false, false, false, false], [status, 5, varchar, varchar(20), utf8mb4, utf8mb4_0900_ai_ci, 20, true, null, false, false, false, false, false], [note, 6, text, text, utf8mb4, utf8mb4_0900_ai_ci, 65535, true, null, false, false, false, false, false], [placed, 7, timestamp, timestamp, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]], [customer_id, false, BTREE, [[customer_id, 0]]]], &id001 [], *id001]]
? SELECT SUM(total * 1.5) AS `SUM(total * 1.5)`, SUM(total * 1.5) FROM `shop`.orders
: [['', '', '', SUM(total * 1.5), '', 63, 36, 246, 128, 3], ['', '', '', SUM(total * 1.5), '', 63, 36, 246, 128, 3]]
? SELECT SUM(total * 1.25) AS `SUM(total * 1.25)`, SUM(total * 1.25) FROM `shop`.orders
: [['', '', '', SUM(total * 1.25), '', 63, 37, 246, 128, 4], ['', '', '', SUM(total * 1.25), '', 63, 37, 246, 128, 4]]
? SELECT COUNT(*) AS `COUNT(*)`, ANY_VALUE(quantity % 2) FROM `shop`.orders GROUP BY quantity % 2
: [['', '', '', COUNT(*), '', 63, 19, 8, 129, 0], ['', '', '', ANY_VALUE(quantity % 2), '', 63, 19, 8, 128, 0]]
? SELECT COUNT(*) AS `COUNT(*)`, ANY_VALUE(quantity % 3) FROM `shop`.orders GROUP BY quantity % 3
: [['', '', '', COUNT(*), '', 63, 19, 8, 129, 0], ['', '', '', ANY_VALUE(quantity % 3), '', 63, 19, 8, 128, 0]]
? table products
: [[products, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [title, 1, varchar, varchar(100), utf8mb4, utf8mb4_0900_ai_ci, 100, true, null, false, false, false, false, false], [category, 2, varchar, varchar(40), utf8mb4, utf8mb4_0900_ai_ci, 40, true, null, false, false, false, false, false], [price, 3, decimal, 'decimal(10,2)', null, null, 0, true, null, false, false, false, false, false], [weight, 4, double, double, null, null, 0, true, null, false, false, false, false, false], [attrs, 5, json, json, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id002 [], *id002]]
? SELECT o.id FROM orders o JOIN products p ON p.id = product_id ORDER BY o.id LIMIT 5
: [[shop, o, orders, id, id, 63, 19, 8, 16899, 0]]
? SELECT o.id FROM orders o JOIN products p ON p.id = product_id ORDER BY o.id LIMIT 50000
: [[shop, o, orders, id, id, 63, 19, 8, 16899, 0]]
? table parents
: [[parents, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id003 [], *id003]]
? table lone
: [[lone, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id004 [], *id004]]
? UPDATE parents SET v = (SELECT MAX(v) * 1.5 FROM lone)
: []
? SELECT (SELECT MAX(v) * 1.5 FROM lone FOR SHARE) AS _router_value0, `parents`.`id` AS _router_value1, `parents`.`id` AS _router_value2 FROM parents FOR UPDATE
: [['', '', '', _router_value0, '', 63, 12, 246, 128, 1], [shop, parents, parents, _router_value1, id, 63, 10, 3, 20483, 0], [shop, parents, parents, _router_value2, id, 63, 10, 3, 20483, 0]]
? UPDATE parents SET v = (SELECT MAX(v) * 1.25 FROM lone)
: []
? SELECT (SELECT MAX(v) * 1.25 FROM lone FOR SHARE) AS _router_value0, `parents`.`id` AS _router_value1, `parents`.`id` AS _router_value2 FROM parents FOR UPDATE
: [['', '', '', _router_value0, '', 63, 13, 246, 128, 2], [shop, parents, parents, _router_value1, id, 63, 10, 3, 20483, 0], [shop, parents, parents, _router_value2, id, 63, 10, 3, 20483, 0]]
? INSERT INTO parents VALUES (1, 2, (SELECT MAX(v) * 1.5 FROM lone))
: []
? SELECT (SELECT MAX(v) * 1.5 FROM lone FOR SHARE) AS _router_value0
: [['', '', '', _router_value0, '', 63, 12, 246, 128, 1]]
? INSERT INTO parents VALUES (1, 2, (SELECT MAX(v) * 1.25 FROM lone))
: []
? SELECT (SELECT MAX(v) * 1.25 FROM lone FOR SHARE) AS _router_value0
: [['', '', '', _router_value0, '', 63, 13, 246, 128, 2]]
? SELECT id FROM orders
: [[shop, orders, orders, id, id, 63, 19, 8, 16899, 0]]
? SELECT status, COUNT(*) FROM orders GROUP BY status
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', COUNT(*), '', 63, 19, 8, 129, 0]]
? SELECT AVG(total) AS `AVG(total)`, AVG(total) FROM `shop`.orders
: [['', '', '', AVG(total), '', 63, 16, 246, 128, 6], ['', '', '', AVG(total), '', 63, 16, 246, 128, 6]]
? SELECT STD(total) FROM orders
: [['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? SELECT status, SUM(total) FROM orders WHERE quantity > 1 GROUP BY 1 ORDER BY 2 LIMIT 1
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', SUM(total), '', 63, 34, 246, 128, 2]]
? SELECT SUM(`orders`.`total`) FROM `shop`.orders
: [['', '', '', SUM(`orders`.`total`), '', 63, 34, 246, 128, 2]]
? SELECT status, SUM(total) FROM orders WHERE quantity > 2 GROUP BY 1 ORDER BY 2 LIMIT 2
: [[shop, orders, orders, status, status, 255, 80, 253, 0, 0], ['', '', '', SUM(total), '', 63, 34, 246, 128, 2]]
? SELECT title FROM orders JOIN products p ON p.id = product_id AND price > 1 WHERE total < 1
: [[shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT title FROM orders JOIN products p ON p.id = product_id AND price > 2 WHERE total < 2
: [[shop, p, products, title, title, 255, 400, 253, 0, 0]]
? SELECT id FROM products WHERE id IN (SELECT product_id FROM orders WHERE quantity = 1)
: [[shop, products, products, id, id, 63, 10, 3, 20483, 0]]
? SELECT id FROM products WHERE id IN (SELECT product_id FROM orders WHERE quantity = 2)
: [[shop, products, products, id, id, 63, 10, 3, 20483, 0]]
? SELECT STD(total) FROM orders WHERE quantity = 1
: [['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? SELECT STD(total) FROM orders WHERE quantity = 2
: [['', '', '', STD(total), '', 63, 23, 5, 128, 31]]
? UPDATE orders SET customer_id = 1, quantity = 1 WHERE id = 1
: []
? UPDATE orders SET customer_id = 2, quantity = 2 WHERE id = 2
: []
? DELETE FROM orders WHERE quantity = 1 ORDER BY total LIMIT 1
: []
? DELETE FROM orders WHERE quantity = 2 ORDER BY total LIMIT 2
: []
? INSERT INTO lone SELECT * FROM parents WHERE v = 1
: []
? SELECT * FROM parents WHERE v = 1 FOR SHARE
: [[shop, parents, parents, id, id, 63, 10, 3, 20483, 0], [shop, parents, parents, k, k, 63, 10, 3, 4097, 0], [shop, parents, parents, v, v, 63, 10, 3, 0, 0]]
? INSERT INTO lone SELECT * FROM parents WHERE v = 2
: []
? SELECT * FROM parents WHERE v = 2 FOR SHARE
: [[shop, parents, parents, id, id, 63, 10, 3, 20483, 0], [shop, parents, parents, k, k, 63, 10, 3, 4097, 0], [shop, parents, parents, v, v, 63, 10, 3, 0, 0]]
