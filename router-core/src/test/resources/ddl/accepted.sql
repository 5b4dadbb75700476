-- One statement a line. Each must end as it does on one MySQL, errors and warnings included.
CREATE TABLE countries (code CHAR(2) PRIMARY KEY, name VARCHAR(40) NOT NULL UNIQUE) ENGINE=InnoDB
create table customers (id bigint not null auto_increment, country char(2), email varchar(80), born date, primary key (id)) engine=InnoDB
-- error: 1050 CREATE TABLE customers (id INT)
CREATE TABLE IF NOT EXISTS customers (id INT)
-- error: 1067 CREATE TABLE orders (id INT, customer_id BIGINT NOT NULL, bad INT DEFAULT 'x')
CREATE TABLE {db}.orders (id INT(11) NOT NULL AUTO_INCREMENT, customer_id BIGINT NOT NULL, total DECIMAL(9,2) CHECK (total >= 0), doc JSON, tag VARCHAR(9) AS (doc->>'$.tag'), note TEXT COMMENT 'why? {x} é', at TIMESTAMP(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3), raw VARBINARY(4) DEFAULT X'FF00', PRIMARY KEY (id)) AUTO_INCREMENT=7 /*! ENGINE = innodb */
alter table orders add constraint FK1 foreign key (customer_id) references customers (id) on delete cascade
ALTER TABLE {db}.customers ADD CONSTRAINT fk_country FOREIGN KEY (country) REFERENCES {db}.countries (code)
-- error: 1826 ALTER TABLE customers ADD CONSTRAINT FK1 FOREIGN KEY (country) REFERENCES countries (code)
CREATE TABLE notes (id INT PRIMARY KEY, country CHAR(2), FOREIGN KEY (country) REFERENCES countries (code))
CREATE INDEX by_email ON customers (email(10)) USING BTREE
-- error: 1061 CREATE INDEX by_email ON customers (born)
CREATE UNIQUE INDEX one ON orders (customer_id, tag)
ALTER TABLE customers RENAME INDEX by_email TO email, ALTER COLUMN born SET DEFAULT '2000-01-01', ADD INDEX ((YEAR(born)))
DROP INDEX email ON customers
-- error: 1091 DROP INDEX email ON customers
ALTER TABLE customers ADD bio VARCHAR(9) DEFAULT 'none' FIRST, ALGORITHM=INSTANT
ALTER TABLE customers CHANGE bio about TEXT AFTER email
ALTER TABLE customers RENAME COLUMN about TO bio, COMMENT = 'people'
ALTER TABLE customers DROP bio, DROP FOREIGN KEY fk_country
-- error: 1091 ALTER TABLE customers DROP COLUMN nothing
-- error: 3780 ALTER TABLE customers MODIFY id INT
/*!40000 ALTER TABLE `orders` DISABLE KEYS */
/*!40000 ALTER TABLE `orders` ENABLE KEYS */
ALTER TABLE notes DISABLE KEYS
ALTER TABLE orders AUTO_INCREMENT = 100
-- error: 1146 ALTER TABLE spare ADD x INT
-- error: 1146 TRUNCATE TABLE spare
-- error: 1701 TRUNCATE customers
TRUNCATE orders
CREATE TABLE spare LIKE orders
RENAME TABLE orders TO swap, spare TO orders, swap TO spare
-- error: 1050 RENAME TABLE orders TO spare
-- error: 3730 DROP TABLE customers
-- error: 1051 DROP TABLE orders, nothing
DROP TABLE IF EXISTS orders, nothing CASCADE
ALTER TABLE spare RENAME TO orders
CREATE TABLE model (customer_id INT PRIMARY KEY) PARTITION BY RANGE (customer_id) (PARTITION p0 VALUES LESS THAN (10))
CREATE TABLE spare (LIKE model)
ALTER TABLE spare ADD PARTITION (PARTITION p1 VALUES LESS THAN (20))
ALTER TABLE spare DROP PARTITION p0
ALTER TABLE spare CONVERT TO CHARACTER SET latin1
CREATE TABLE copied (code CHAR(2))
CREATE ALGORITHM=UNDEFINED SQL SECURITY DEFINER VIEW recent AS SELECT id FROM notes
CREATE TRIGGER stamp BEFORE INSERT ON notes FOR EACH ROW SET NEW.id = NEW.id + 1
CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n
CREATE PROCEDURE tidy() BEGIN DELETE FROM notes WHERE id < 0; SELECT n.id FROM notes n; END
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM notes
DROP VIEW IF EXISTS recent, nothing
DROP TRIGGER stamp
DROP FUNCTION twice
DROP PROCEDURE IF EXISTS tidy
DROP EVENT nightly
DROP TABLE orders, customers, notes, countries, spare, model, copied
