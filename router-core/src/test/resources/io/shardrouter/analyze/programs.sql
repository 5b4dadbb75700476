-- The first case sets up. "-- refused: text" is for the router alone. Inside a body, no line ends with a semicolon.
-- case: schema
CREATE TABLE accounts (id INT PRIMARY KEY, balance DECIMAL(10,2) NOT NULL DEFAULT 0, note VARCHAR(60), n INT NOT NULL DEFAULT 0);
CREATE TABLE entries (account INT NOT NULL, nr INT NOT NULL, amount DECIMAL(10,2), currency CHAR(3), note VARCHAR(60), PRIMARY KEY (account, nr));
CREATE TABLE audit (account INT NOT NULL, what VARCHAR(80));
CREATE TABLE members (id INT PRIMARY KEY, email VARCHAR(30) UNIQUE, note VARCHAR(60), n INT NOT NULL DEFAULT 0);
CREATE TABLE posts (id INT PRIMARY KEY, author INT, note VARCHAR(60), FOREIGN KEY (author) REFERENCES members (id) ON DELETE CASCADE ON UPDATE SET NULL);
CREATE TABLE tags (name VARCHAR(10) PRIMARY KEY, n INT);
CREATE TABLE rates (code CHAR(3) PRIMARY KEY, rate DECIMAL(5,2), note VARCHAR(60));
CREATE TABLE memos (what VARCHAR(80));
INSERT INTO accounts (id) VALUES (1), (2), (3), (4), (5), (6);
INSERT INTO rates VALUES ('EUR', 1, NULL), ('USD', 0.9, NULL);
INSERT INTO tags VALUES ('red', 1), ('green', 2), ('blue', 3), ('pink', 4);
INSERT INTO entries VALUES (1, 1, 10, 'EUR', NULL), (1, 2, 20, 'USD', NULL), (2, 1, 30, 'USD', NULL), (3, 1, 40, 'EUR', NULL), (4, 1, 50, 'EUR', NULL), (5, 1, 60, 'USD', NULL);
-- case: functions-anywhere
CREATE FUNCTION gross(amount DECIMAL(10,2)) RETURNS DECIMAL(10,2) DETERMINISTIC BEGIN DECLARE n INT DEFAULT 0
  ; twice: WHILE n < 2 DO SET n = n + 1, amount = amount * 1.1; END WHILE twice; RETURN amount; END;
CREATE FUNCTION rate_of(code CHAR(3)) RETURNS DECIMAL(5,2) READS SQL DATA RETURN (SELECT r.rate FROM shop.rates r WHERE r.code = code);
SELECT gross(10), rate_of('USD');
SELECT currency, SUM(gross(amount)) FROM entries GROUP BY currency;
SELECT currency, SUM(amount * shop.rate_of(currency)) AS total FROM entries GROUP BY currency ORDER BY total;
SELECT account, nr, gross(amount) FROM entries WHERE gross(amount) > 20 ORDER BY gross(amount) DESC LIMIT 3;
SELECT rate_of(currency) FROM entries WHERE account = 2;
SELECT gross(SUM(e.amount)), RANK() OVER (ORDER BY gross(a.id)) FROM entries e JOIN accounts a ON a.id = e.nr GROUP BY a.id;
UPDATE entries SET note = CONCAT(gross(amount), rate_of(currency));
UPDATE entries SET amount = gross(amount) ORDER BY amount DESC LIMIT 2;
INSERT INTO entries VALUES (6, 1, gross(5), 'EUR', NULL), (2, 2, rate_of('USD'), 'EUR', NULL);
INSERT INTO audit SELECT nr, gross(amount) FROM entries;
DELETE FROM audit WHERE gross(account) > 0;
-- refused: finished in one MySQL
SELECT rate_of(MAX(currency)), RANK() OVER (ORDER BY nr) FROM entries GROUP BY nr;
ALTER FUNCTION gross COMMENT 'with tax';
SELECT routine_comment, routine_definition FROM information_schema.routines WHERE routine_schema = 'shop';
DROP FUNCTION gross;
-- error: 1305
SELECT gross(1);
CREATE FUNCTION gross(amount INT) RETURNS VARCHAR(99) DETERMINISTIC RETURN CONCAT('it''s \\ ', amount, DATABASE());
SELECT gross(amount) FROM entries;
-- case: functions-of-one-key
CREATE FUNCTION total_of(who INT) RETURNS DECIMAL(10,2) READS SQL DATA BEGIN DECLARE total DECIMAL(10,2)
  ; SELECT SUM(amount * rate_of(currency)) INTO total FROM entries WHERE account = who; RETURN total; END;
SELECT total_of(1);
SELECT total_of(3), id FROM accounts WHERE id = 3;
SELECT id, total_of(id) FROM accounts;
SELECT SUM(total_of(id)) FROM accounts WHERE total_of(id) > 30;
SET @total = total_of(2);
SELECT @total;
UPDATE accounts SET balance = COALESCE(total_of(id), 0);
INSERT INTO memos VALUES (total_of(4));
-- refused: cannot tell here
SELECT total_of(nr) FROM entries;
-- refused: finished in one MySQL
SELECT total_of(1) FROM accounts;
-- refused: finished in one MySQL
UPDATE memos SET what = total_of(1);
CREATE TEMPORARY TABLE totals AS SELECT total_of(1) AS total;
SELECT * FROM totals;
CREATE VIEW first_total AS SELECT total_of(1) AS total;
SELECT * FROM first_total;
CREATE VIEW first_total_again AS SELECT total FROM first_total;
SELECT * FROM first_total_again;
-- case: procedures
CREATE PROCEDURE book(most INT, who INT, amount DECIMAL(10,2), OUT left_over DECIMAL(10,2)) BEGIN
  DECLARE done BOOL DEFAULT FALSE; DECLARE last, nr INT DEFAULT 0; DECLARE too_much CONDITION FOR SQLSTATE '45000'
  ; DECLARE rows_of CURSOR FOR SELECT e.nr FROM entries e JOIN accounts a ON a.id = e.account WHERE a.id = who ORDER BY e.nr LIMIT most
  ; DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE
  ; IF amount > 999 THEN SIGNAL too_much SET MESSAGE_TEXT = 'too much'; END IF
  ; OPEN rows_of; REPEAT SET last = nr; FETCH rows_of INTO nr; UNTIL done END REPEAT; CLOSE rows_of
  ; INSERT INTO entries (account, nr, amount, currency) VALUES (who, last + 1, amount, 'EUR')
  ; UPDATE accounts SET balance = total_of(who) WHERE id = who
  ; SELECT balance INTO left_over FROM accounts WHERE id = who; END;
CALL book(9, 1, 5, @left);
SELECT @left;
SET @who = 4;
CALL shop.book(9, @who, 6, @left);
CALL book(9, '3', 7, @left);
CALL book(9, 1 + 4, 7, @left);
-- refused: cannot tell here
CALL book(9, (SELECT MAX(id) FROM accounts), 8, @left);
SELECT @left;
-- error: 1644
CALL book(9, 2, 1000, @left);
-- error: 1318
CALL book(2);
-- error: 1048
CALL book(9, NULL, 1, @left);
BEGIN;
CALL book(9, 1, 1, @left);
CALL book(9, 2, 2, @left);
CALL book(9, 3, 3, @left);
CALL book(9, 4, 4, @left);
ROLLBACK;
SELECT * FROM entries;
BEGIN;
CALL book(9, 1, 1, @left);
CALL book(9, 2, 2, @left);
CALL book(9, 3, 3, @left);
CALL book(9, 4, 4, @left);
COMMIT;
CREATE PROCEDURE tag(called VARCHAR(10)) SELECT name, n, DATABASE() FROM tags WHERE name = called;
CALL tag('RED');
SET @called = 'blue';
CALL tag(@called);
CALL tag(CONCAT('pi', 'nk'));
CREATE PROCEDURE settle(who INT) BEGIN START TRANSACTION; CALL book(9, who, 1, @left); COMMIT; END;
CALL settle(2);
CALL settle(3);
SELECT @left;
-- refused: "DELETE FROM entries WHERE nr = 1" can reach rows of entries on other shards
CREATE PROCEDURE sweep(who INT) BEGIN DELETE FROM audit WHERE account = who; DELETE FROM entries WHERE nr = 1; END;
-- refused: procedure book
CREATE UNIQUE INDEX one_note ON entries (note);
-- refused: procedure book
ALTER TABLE entries ADD FOREIGN KEY (nr) REFERENCES members (id);
-- case: triggers-on-rows-of-one-key
CREATE TRIGGER added AFTER INSERT ON entries FOR EACH ROW UPDATE accounts SET n = n * 2 + NEW.nr WHERE id = NEW.account;
CREATE TRIGGER checked BEFORE INSERT ON entries FOR EACH ROW BEGIN IF NEW.amount < 0 THEN SIGNAL SQLSTATE '45000'; END IF
  ; SET NEW.note = CONCAT_WS('-', NEW.note, 'b', @by); END;
CREATE TRIGGER earlier BEFORE INSERT ON entries FOR EACH ROW PRECEDES checked SET NEW.note = 'a';
CREATE TRIGGER changed AFTER UPDATE ON entries FOR EACH ROW INSERT INTO audit VALUES (NEW.account, CONCAT_WS('>', OLD.amount, NEW.amount));
CREATE TRIGGER removed BEFORE DELETE ON entries FOR EACH ROW INSERT INTO shop.audit SET account = OLD.account, what = 'gone';
SELECT trigger_name, action_order, action_statement FROM information_schema.triggers WHERE trigger_schema = 'shop';
SET @by = 'ann';
INSERT INTO entries (account, nr, amount) VALUES (1, 20, 1), (2, 20, 2), (3, 20, 3), (1, 21, 4);
-- error: 1644
INSERT INTO entries (account, nr, amount) VALUES (1, 30, 1), (2, 30, 2), (3, 30, -3);
INSERT INTO entries (account, nr, amount) VALUES (1, 20, 7), (4, 20, 8) ON DUPLICATE KEY UPDATE amount = VALUES(amount);
REPLACE INTO entries (account, nr, amount) VALUES (2, 20, 9), (5, 20, 9);
BEGIN;
UPDATE entries SET amount = amount WHERE nr = 20;
UPDATE entries SET amount = amount WHERE account = 6;
COMMIT;
DELETE FROM entries WHERE nr >= 20 ORDER BY amount DESC, account LIMIT 3;
CALL book(99, 5, 1, @left);
-- refused: for a row that changes its shard
UPDATE entries SET account = account + 100;
-- refused: the router's own
SET @SHARD_ROUTER_QUIET = 1;
DROP TRIGGER changed;
CREATE TRIGGER counted BEFORE UPDATE ON entries FOR EACH ROW SET NEW.note = CONCAT_WS('+', OLD.note, OLD.account, NEW.account);
UPDATE entries SET account = account + 100 WHERE nr = 1;
UPDATE entries SET account = account * 1 WHERE nr = 2;
-- case: triggers-and-keys-across-shards
CREATE TRIGGER joined AFTER INSERT ON members FOR EACH ROW INSERT INTO audit VALUES (NEW.id, 'joined');
CREATE TRIGGER gone AFTER DELETE ON members FOR EACH ROW INSERT INTO audit VALUES (OLD.id, 'left');
CREATE TRIGGER edited BEFORE UPDATE ON members FOR EACH ROW SET NEW.n = OLD.n + 1;
CREATE TRIGGER unposted AFTER DELETE ON posts FOR EACH ROW INSERT INTO audit VALUES (OLD.id, 'unposted');
CREATE TRIGGER reposted BEFORE UPDATE ON posts FOR EACH ROW SET NEW.note = 'edited';
INSERT INTO members (id, email) VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd');
INSERT INTO posts VALUES (11, 1, NULL), (12, 1, NULL), (13, 2, NULL), (14, 3, NULL), (15, 4, NULL);
INSERT IGNORE INTO members (id, email) VALUES (5, 'e'), (6, 'a'), (7, 'f'), (8, 'f');
-- error: 1062
INSERT INTO members (id, email) VALUES (9, 'g'), (10, 'b');
INSERT INTO members (id, email) VALUES (9, 'g'), (10, 'b'), (3, 'z') ON DUPLICATE KEY UPDATE note = 'again';
INSERT INTO members (id, email) VALUES (10, 'b') ON DUPLICATE KEY UPDATE email = 'bb';
REPLACE INTO members (id, email) VALUES (20, 'a'), (5, 'e');
UPDATE members SET email = UPPER(email) WHERE id < 5;
UPDATE members SET email = CONCAT(email, '') WHERE id > 3;
UPDATE members SET id = id + 30 WHERE id IN (2, 7, 9);
DELETE FROM members WHERE id = 3;
DELETE FROM posts WHERE id = 15;
-- refused: sets NEW.email
CREATE TRIGGER lowered BEFORE INSERT ON members FOR EACH ROW SET NEW.email = LOWER(NEW.email);
CREATE TRIGGER tried BEFORE INSERT ON members FOR EACH ROW INSERT INTO audit VALUES (NEW.id, 'tried');
INSERT INTO members (id, email) VALUES (41, 'p'), (42, 'q');
-- refused: The trigger tried on members would not fire as in MySQL
INSERT IGNORE INTO members (id, email) VALUES (43, 'r'), (44, 'p');
-- refused: where the router replaces a row
REPLACE INTO members (id, email) VALUES (45, 'p');
-- case: triggers-on-broadcast-tables
CREATE TRIGGER listed BEFORE INSERT ON rates FOR EACH ROW BEGIN SET NEW.note = 'new'; INSERT INTO memos VALUES (NEW.code); END;
CREATE TRIGGER rerated BEFORE UPDATE ON rates FOR EACH ROW SET NEW.note = CONCAT_WS('/', OLD.note, OLD.rate);
CREATE TRIGGER unlisted AFTER DELETE ON rates FOR EACH ROW INSERT INTO memos VALUES (OLD.note);
INSERT INTO rates (code, rate) VALUES ('GBP', 1.2), ('CHF', 1.1), ('EUR', 2) ON DUPLICATE KEY UPDATE rate = VALUES(rate);
UPDATE rates SET rate = 1.2;
DELETE FROM rates WHERE code = 'CHF';
SELECT a.id, r.* FROM accounts a JOIN rates r;
-- case: variables-that-triggers-assign
CREATE TRIGGER summed BEFORE UPDATE ON tags FOR EACH ROW SET @sum = @sum + NEW.n;
SET @sum = 0;
UPDATE tags SET n = n + 1 WHERE name = 'red';
UPDATE tags SET n = n + 1 WHERE name = 'blue';
SELECT @sum;
-- refused: assigns @sum
UPDATE tags SET n = 0;
-- case: triggers-and-check-options
CREATE VIEW solvent AS SELECT id, balance, note FROM accounts WHERE balance >= 0 WITH CHECK OPTION;
CREATE TRIGGER fee BEFORE UPDATE ON accounts FOR EACH ROW SET NEW.balance = NEW.balance - 9999;
-- refused: before a view's CHECK OPTION
UPDATE solvent SET note = 'charged' WHERE id = 1;
-- refused: before a view's CHECK OPTION
INSERT INTO solvent VALUES (1, 1, NULL) ON DUPLICATE KEY UPDATE note = 'charged';
CREATE TRIGGER applied BEFORE INSERT ON accounts FOR EACH ROW INSERT INTO audit VALUES (NEW.id, 'applied');
INSERT INTO solvent VALUES (71, 1, NULL);
-- refused: for a row that IGNORE skips
INSERT IGNORE INTO solvent VALUES (72, -1, NULL);
