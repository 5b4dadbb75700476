-- case: one-row
SELECT * FROM members WHERE email = 'm7@x.test';
SELECT * FROM members WHERE email = 'M7@X.tést';
SELECT 1 AS a FROM members WHERE 'm8@x.test' = email LIMIT 1;
SELECT id FROM members WHERE email = 'm8@x.test' LIMIT 0;
SELECT id FROM members WHERE email = 'm8@x.test' LIMIT 1, 1;
SELECT FOUND_ROWS();
SELECT id, n + 1 FROM members WHERE email = 'm9@x.test' AND n = 0;
SELECT id FROM members WHERE email = 'm9@x.test' AND n = 1;
SELECT id FROM members WHERE org = 2 AND born = '2001-01-03';
SELECT id FROM members WHERE org = '2' AND born = '2001-1-3';
SELECT id FROM members WHERE org = 2.0 AND born = '2001-01-03 00:00:00';
SELECT id FROM members WHERE email <=> 'm9@x.test';

-- case: no-row
SELECT * FROM members WHERE email = 'nobody';
SELECT 'found', id FROM members WHERE email = 'nobody' ORDER BY n;
SELECT id FROM members WHERE email = 'm7@x.test ';
SELECT id FROM members WHERE email = 'nobödy' AND n = 0;
SELECT id FROM members WHERE email = NULL;
SELECT id FROM members WHERE org = 2.5 AND born = '2001-01-03';
-- error: 1054
SELECT missing FROM members WHERE email = 'nobody';
-- error: 1054
SELECT id FROM members WHERE email = 'nobody' ORDER BY missing;
-- error: 1525
SELECT id FROM members WHERE org = 2 AND born = '2001-13-45';

-- case: values-without-entries
SELECT id FROM members WHERE email IS NULL;
SELECT id FROM members WHERE email <=> NULL;
SELECT id FROM members WHERE email = 'm7@x.test' OR email IS NULL;
SELECT COUNT(*) FROM members WHERE email = 0;
SELECT id FROM members WHERE city = 3 AND n IS NULL;

-- case: several-values
SELECT id FROM members WHERE email IN ('m1@x.test', 'M1@x.test', 'm2@x.test', 'nobody', NULL);
SELECT id FROM members WHERE (org, born) IN ((2, '2001-01-03'), (3, '2001-01-04'), (9, '2001-01-04'));
SELECT id FROM members WHERE email = 'm1@x.test' OR (org = 3 AND born = '2001-01-04') OR id = 9;
SELECT id FROM members WHERE email NOT IN ('m1@x.test') AND city = 1;
SELECT id FROM members WHERE city = 3 ORDER BY id DESC LIMIT 1;
SELECT id FROM members WHERE city = 3 AND n = 0;
SELECT id FROM members WHERE email = 'm1@x.test' UNION SELECT id FROM members WHERE city = 4;

-- case: aggregates-and-subqueries
SELECT COUNT(*), MAX(id) FROM members WHERE email = 'm7@x.test';
SELECT COUNT(*), MAX(id) FROM members WHERE email = 'nobody';
SELECT EXISTS (SELECT 1 FROM members WHERE email = 'm7@x.test') AS taken;
SELECT EXISTS (SELECT 1 FROM members WHERE email = 'nobody') AS taken;
SELECT city, COUNT(*), AVG(id) FROM members WHERE city IN (3, 4) GROUP BY city;
SELECT id FROM posts WHERE member_id IN (SELECT id FROM members WHERE city = 3);
SELECT COUNT(*) FROM posts WHERE member_id NOT IN (SELECT id FROM members WHERE email = 'm7@x.test');
SELECT id FROM posts WHERE member_id = (SELECT id FROM members WHERE email = 'm7@x.test');
WITH pairs AS (SELECT org, born FROM members WHERE (org, born) IN ((2, '2001-01-03'), (3, '2001-01-04')))
SELECT id FROM members WHERE org IN (SELECT org FROM pairs) AND born IN (SELECT born FROM pairs);

-- case: joins
SELECT m.id, p.id FROM posts p JOIN members m ON m.id = p.member_id WHERE m.email = 'm7@x.test';
SELECT m.id, p.id FROM members m LEFT JOIN posts p ON m.id = p.member_id WHERE m.email = 'm40@x.test';
SELECT p.id, m.id FROM posts p LEFT JOIN members m ON m.id = p.member_id AND m.email = 'm7@x.test';
SELECT p.id, m.id FROM posts p JOIN members m ON m.email = p.mentions WHERE p.member_id = 7;
SELECT p.id, m.id FROM posts p LEFT JOIN members m ON m.city = p.id WHERE p.member_id IN (3, 28);
SELECT p.id, GROUP_CONCAT(m.id ORDER BY m.id) FROM posts p JOIN members m ON m.city = p.id WHERE p.member_id = 3 GROUP BY p.id;
SELECT a.id, b.id FROM members a JOIN members b ON b.city = a.city WHERE a.email = 'm7@x.test';

-- case: session-state
SET @org = 2;
SELECT id FROM members WHERE org = @org AND born = '2001-01-03';
SELECT id FROM members WHERE org = @org AND born = '2001-01-03' FOR UPDATE;
SELECT id INTO @found FROM members WHERE email = 'm7@x.test';
SELECT @found;
SELECT id, 1 / n FROM members WHERE email = 'm7@x.test';
SHOW WARNINGS;
SELECT id FROM members WHERE email = 'm7@x.test' AND n = '1x';
SHOW WARNINGS;
SET sql_select_limit = 1;
SELECT city FROM members WHERE city = 3;
SELECT m.id FROM members m JOIN posts p ON p.member_id = m.id WHERE m.email = 'm7@x.test';

-- case: writes-and-locks
UPDATE members SET n = n + 1 WHERE email = 'm11@x.test';
UPDATE members SET n = n + 1 WHERE email = 'm11@x.test' AND n < 0;
UPDATE members SET n = n + 1 WHERE email = 'nobody';
UPDATE members SET n = n + 1 WHERE city = 12;
UPDATE posts p JOIN members m ON m.id = p.member_id SET p.mentions = m.email WHERE m.email = 'm12@x.test';
BEGIN;
SELECT n FROM members WHERE email = 'm11@x.test' FOR UPDATE;
SELECT n FROM members WHERE email IN ('m11@x.test', 'nobody') FOR SHARE;
SELECT COUNT(*) FROM members WHERE city = 12 FOR UPDATE;
SELECT p.id, m.id FROM posts p JOIN members m ON m.email = p.mentions WHERE p.member_id = 7 FOR SHARE;
UPDATE members SET n = n + 1 WHERE email = 'm13@x.test';
UPDATE members SET email = 'new@x.test', id = id + 100 WHERE email = 'm13@x.test';
SELECT id, n FROM members WHERE email = 'new@x.test';
SELECT id FROM members WHERE email = 'm13@x.test';
DELETE FROM posts WHERE member_id IN (SELECT id FROM members WHERE city = 12);
DELETE FROM members WHERE city = 12;
SELECT * FROM members WHERE city IN (12, 13);
SELECT * FROM posts;
ROLLBACK;
SELECT id FROM members WHERE email = 'new@x.test';
SELECT id FROM members WHERE email = 'm13@x.test';
SELECT * FROM members;
