# What MySQL told the planner. Written by -Dplans.rewrite=true.
? table parents
: [[parents, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id001 [], *id001]]
? table sales
: [[sales, InnoDB, [[store, 0, int, int, null, null, 0, true, null, false, false, false, false, false], [supplier, 1, int, int, null, null, 0, true, null, false, false, false, false, false], [item, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[supplier, false, BTREE, [[supplier, 0], [item, 0]]]], [[sales_ibfk_1, sales, [supplier, item], t42add748b16c, stock, [store, item], NO ACTION, NO ACTION]], []]]
? table stock
: [[stock, InnoDB, [[store, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [item, 1, int, int, null, null, 0, false, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[store, 0], [item, 0]]]], [], [[sales_ibfk_1, sales, [supplier, item], t42add748b16c, stock, [store, item], NO ACTION, NO ACTION]]]]
? table children
: [[children, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[k, 0], [id, 0]]]], &id002 [], *id002]]
? table everywhere
: [[everywhere, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id003 [], *id003]]
? table lone
: [[lone, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, false, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id004 [], *id004]]
? table numbered
: [[numbered, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, true, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id005 [], *id005]]
? table tickets
: [[tickets, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, true, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id006 [], *id006]]
? INSERT INTO parents (id, v) VALUES (1, (SELECT MAX(v) FROM children))
: []
? SELECT (SELECT MAX(v) FROM children FOR SHARE) AS _router_value0
: [['', '', '', _router_value0, '', 63, 10, 3, 128, 0]]
? INSERT INTO everywhere VALUES (1, 2, 3)
: []
? INSERT INTO lone VALUES (1, 2, (SELECT MAX(v) FROM parents))
: []
? SELECT (SELECT MAX(v) FROM parents FOR SHARE) AS _router_value0
: [['', '', '', _router_value0, '', 63, 10, 3, 128, 0]]
? INSERT INTO lone VALUES (1, 2, 3) ON DUPLICATE KEY UPDATE v = (SELECT MAX(c.v) FROM children c WHERE c.id = lone.k)
: []
? INSERT INTO lone VALUES (1, 2, 3) ON DUPLICATE KEY UPDATE v = (SELECT MAX(c.v) FROM children c)
: []
? SELECT (SELECT MAX(c.v) FROM children c FOR SHARE) AS _router_value0
: [['', '', '', _router_value0, '', 63, 10, 3, 128, 0]]
? INSERT INTO everywhere VALUES (1, 2, 3) ON DUPLICATE KEY UPDATE id = id + 1
: []
? table counted
: [[counted, InnoDB, [[id, 0, int, int, null, null, 0, false, null, false, true, false, false, false], [k, 1, int, int, null, null, 0, false, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], [[PRIMARY, true, BTREE, [[id, 0]]]], &id007 [], *id007]]
? REPLACE INTO counted (k) VALUES (1), (2)
: []
? table keyless
: [[keyless, InnoDB, [[id, 0, int, int, null, null, 0, true, null, false, false, false, false, false], [k, 1, int, int, null, null, 0, true, null, false, false, false, false, false], [v, 2, int, int, null, null, 0, true, null, false, false, false, false, false]], &id008 [], *id008, *id008]]
? INSERT INTO keyless VALUES (1, 2, RAND())
: []
? INSERT INTO parents SELECT k, 0, SUM(v) FROM children GROUP BY k WITH ROLLUP
: []
? SELECT k, 0, SUM(v) FROM children GROUP BY k WITH ROLLUP FOR SHARE
: [['', '', '', k, '', 63, 10, 3, 128, 0], ['', '', '', '0', '', 63, 19, 8, 129, 0], ['', '', '', SUM(v), '', 63, 32, 246, 128, 0]]
? SELECT SUM(`children`.`v`) FROM `shop`.children
: [['', '', '', SUM(`children`.`v`), '', 63, 32, 246, 128, 0]]
? INSERT INTO children SELECT * FROM parents
: []
? SELECT * FROM parents FOR SHARE
: [[shop, parents, parents, id, id, 63, 10, 3, 20483, 0], [shop, parents, parents, k, k, 63, 10, 3, 4097, 0], [shop, parents, parents, v, v, 63, 10, 3, 0, 0]]
? INSERT INTO children SELECT v, id, k FROM parents LIMIT 5
: []
? SELECT v, id, k FROM parents LIMIT 5 FOR SHARE
: [[shop, parents, parents, v, v, 63, 10, 3, 0, 0], [shop, parents, parents, id, id, 63, 10, 3, 20483, 0], [shop, parents, parents, k, k, 63, 10, 3, 4097, 0]]
? INSERT INTO children SELECT RANK() OVER (), id, k FROM parents
: []
? SELECT RANK() OVER (), id, k FROM parents FOR SHARE
: [['', '', '', RANK() OVER (), '', 63, 20, 8, 161, 0], [shop, parents, parents, id, id, 63, 10, 3, 20483, 0], [shop, parents, parents, k, k, 63, 10, 3, 4097, 0]]
? INSERT INTO parents SELECT c.k, 0, 0 FROM everywhere e LEFT JOIN children c ON c.v = e.v
: []
? SELECT c.k, 0, 0 FROM everywhere e LEFT JOIN children c ON c.v = e.v FOR SHARE
: [[shop, c, children, k, k, 63, 10, 3, 20482, 0], ['', '', '', '0', '', 63, 19, 8, 129, 0], ['', '', '', '0', '', 63, 19, 8, 129, 0]]
? INSERT INTO numbered (k) SELECT id FROM parents
: []
? SELECT id FROM parents FOR SHARE
: [[shop, parents, parents, id, id, 63, 10, 3, 20483, 0]]
? INSERT INTO lone SELECT * FROM parents
: []
? INSERT INTO lone SELECT p.id, 0, 0 FROM parents p ON DUPLICATE KEY UPDATE v = p.v
: []
? SELECT p.id, 0, 0, p.v AS _router_value0 FROM parents p FOR SHARE
: [[shop, p, parents, id, id, 63, 10, 3, 20483, 0], ['', '', '', '0', '', 63, 19, 8, 129, 0], ['', '', '', '0', '', 63, 19, 8, 129, 0], [shop, p, parents, _router_value0, v, 63, 10, 3, 0, 0]]
? INSERT INTO lone SELECT * FROM parents WHERE id = 1
: []
? SELECT * FROM parents WHERE id = 1
: [[shop, parents, parents, id, id, 63, 10, 3, 20483, 0], [shop, parents, parents, k, k, 63, 10, 3, 4097, 0], [shop, parents, parents, v, v, 63, 10, 3, 0, 0]]
? DELETE FROM parents ORDER BY v LIMIT 100
: []
? DELETE FROM parents WHERE v IN (SELECT v FROM children)
: []
? SELECT `parents`.`id` AS _router_value0, `parents`.`id` AS _router_value1 FROM parents WHERE v IN (SELECT v FROM children FOR SHARE) FOR UPDATE
: [[shop, parents, parents, _router_value0, id, 63, 10, 3, 20483, 0], [shop, parents, parents, _router_value1, id, 63, 10, 3, 20483, 0]]
? DELETE FROM parents WHERE v IN (SELECT v FROM everywhere WHERE RAND() < 0.5)
: []
? SELECT `parents`.`id` AS _router_value0, `parents`.`id` AS _router_value1 FROM parents WHERE v IN (SELECT v FROM everywhere WHERE RAND() < 0.5 FOR SHARE) FOR UPDATE
: [[shop, parents, parents, _router_value0, id, 63, 10, 3, 20483, 0], [shop, parents, parents, _router_value1, id, 63, 10, 3, 20483, 0]]
? DELETE FROM parents WHERE id IN (SELECT * FROM (SELECT k FROM children LIMIT 3) d)
: []
? SELECT `parents`.`id` AS _router_value0, `parents`.`id` AS _router_value1 FROM parents WHERE id IN (SELECT * FROM (SELECT k FROM children LIMIT 3 FOR SHARE) d) FOR UPDATE
: [[shop, parents, parents, _router_value0, id, 63, 10, 3, 20483, 0], [shop, parents, parents, _router_value1, id, 63, 10, 3, 20483, 0]]
? UPDATE parents SET v = (SELECT v FROM lone) WHERE id = 1
: []
? SELECT (SELECT v FROM lone FOR SHARE) AS _router_value0, `parents`.`id` AS _router_value1, `parents`.`id` AS _router_value2 FROM parents WHERE id = 1 FOR UPDATE
: [['', '', '', _router_value0, '', 63, 10, 3, 128, 0], [shop, parents, parents, _router_value1, id, 63, 10, 3, 20483, 0], [shop, parents, parents, _router_value2, id, 63, 10, 3, 20483, 0]]
? UPDATE lone l JOIN parents p USING (id) SET l.v = p.v
: []
? SELECT p.v AS _router_value0, `l`.`id` AS _router_value1 FROM lone l JOIN parents p USING (id) FOR UPDATE OF `l` FOR SHARE OF `p`
: [[shop, p, parents, _router_value0, v, 63, 10, 3, 0, 0], [shop, l, lone, _router_value1, id, 63, 10, 3, 20483, 0]]
? UPDATE parents p LEFT JOIN children c ON c.k = p.id OR c.v = 0 SET p.v = 1
: []
? SELECT `p`.`id` AS _router_value0, `p`.`id` AS _router_value1 FROM parents p LEFT JOIN children c ON c.k = p.id OR c.v = 0 FOR UPDATE OF `p` FOR SHARE OF `c`
: [[shop, p, parents, _router_value0, id, 63, 10, 3, 20483, 0], [shop, p, parents, _router_value1, id, 63, 10, 3, 20483, 0]]
? UPDATE children SET k = k + 1 WHERE k = 7
: []
? UPDATE numbered SET id = id + 1 WHERE k = 7
: []
? UPDATE everywhere SET v = 1
: []
? DELETE FROM everywhere WHERE id = 1
: []
? DELETE p FROM parents p, children c WHERE p.v = c.v AND p.k IN (SELECT v FROM lone UNION SELECT v FROM tickets)
: []
? SELECT `p`.`id` AS _router_value0, `p`.`id` AS _router_value1 FROM parents p, children c WHERE p.v = c.v AND p.k IN ((SELECT v FROM lone FOR SHARE) UNION (SELECT v FROM tickets FOR SHARE)) FOR UPDATE OF `p` FOR SHARE OF `c`
: [[shop, p, parents, _router_value0, id, 63, 10, 3, 20483, 0], [shop, p, parents, _router_value1, id, 63, 10, 3, 20483, 0]]
? UPDATE parents p JOIN everywhere e ON e.v = p.v SET p.k = e.k, e.k = 0
: []
? SELECT e.k AS _router_value0, `p`.`id` AS _router_value1, `p`.`id` AS _router_value2, `e`.`id` AS _router_value3, `e`.`k` AS _router_value4, `e`.`v` AS _router_value5 FROM parents p JOIN everywhere e ON e.v = p.v FOR UPDATE OF `p`, `e`
: [[shop, e, everywhere, _router_value0, k, 63, 10, 3, 4097, 0], [shop, p, parents, _router_value1, id, 63, 10, 3, 20483, 0], [shop, p, parents, _router_value2, id, 63, 10, 3, 20483, 0], [shop, e, everywhere, _router_value3, id, 63, 10, 3, 20483, 0], [shop, e, everywhere, _router_value4, k, 63, 10, 3, 4097, 0], [shop, e, everywhere, _router_value5, v, 63, 10, 3, 0, 0]]
? DELETE IGNORE FROM everywhere WHERE v = 1
: []
? DELETE FROM lone WHERE id = (SELECT id FROM parents LIMIT 1 FOR UPDATE SKIP LOCKED)
: []
? SELECT `lone`.`id` AS _router_value0 FROM lone WHERE id = (SELECT id FROM parents LIMIT 1 FOR UPDATE SKIP LOCKED) FOR UPDATE
: [[shop, lone, lone, _router_value0, id, 63, 10, 3, 20483, 0]]
? DELETE FROM parents WHERE (@n := v) > 1
: []
? UPDATE parents p SET k = 1, v = (SELECT MAX(v) FROM lone WHERE id = p.k)
: []
? UPDATE numbered a JOIN numbered b ON a.v = b.v SET a.k = 1, b.v = 2
: []
